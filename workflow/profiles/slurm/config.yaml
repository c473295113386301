# Your cluster's names. Set them here: a flag on the command line would replace this whole mapping.
default-resources:
  nodes: 1
  # slurm_partition: cpu      # default: the cluster's own
  # gpu_partition: gpu        # for the jobs that gain from a GPU; default: slurm_partition
  # slurm_account: my-project
  # gres: gpu:a100:1          # how those jobs ask for one; default: gpu:1
  # runtime: 120              # the most minutes for a job; default: the partition's limit
  # mem_mb: 16000             # the most memory for a job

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
