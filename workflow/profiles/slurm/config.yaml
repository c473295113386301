# Your cluster's names. Set them here: a flag on the command line would replace this whole mapping.
default-resources:
  slurm_partition: gpu
  # slurm_account: my-project

# Each job asks for one GPU unless the study says `device: cpu`. Its memory and time follow its size.
executor: slurm
jobs: 50
retries: 2
keep-going: true
rerun-incomplete: true
scheduler: greedy
latency-wait: 60

# With sacct, a cancelled job is never noticed.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
