"""Where jobs run: a workstation or a SLURM cluster, on a CPU or a GPU."""
