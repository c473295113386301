"""Deep networks: ordinary GAN training, and estimates of its gaps by fresh critics."""
