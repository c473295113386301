# The default study, which `make run` runs. docs/config.md describes every key.
name: quick
seed: 0
data: {distribution: beta, a: 2, b: 5}
noise_dim: 1
replicates: 16
delta: 0.05
grid:
  activation: [sigmoid, ramp, step]
  V: [1, 2]
  lam: [0, 0.1, 1]
  n: [64, 256, 1024, 4096]
  m: [64, 256, 1024]
bounds:
  mine: {target: gap_n, formula: "V * sqrt(log(2 / delta) / (2 * n))"}
