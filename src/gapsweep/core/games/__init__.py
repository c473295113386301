"""The inner problems of the non-linear objectives, whose best discriminator is a whole network."""
