# Jobs run the interpreter that started Snakemake, in which gapsweep is installed, so that a job and its
# planner are always the same version. With --use-conda, this environment therefore only has to exist.
channels:
  - conda-forge
dependencies:
  - python >=3.11
