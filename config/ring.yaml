# Eight Gaussians on a circle. A categorical code lets a two-layer generator reach every mode.
# It takes about ten minutes of CPU, and resolves about half of its cells; `gapsweep status` says how to go on.
name: ring
data: {distribution: ring}
noise_dim: 1
codes: {categorical: 8}
replicates: 8
grid:
  activation: sigmoid
  V: 8
  lam: 0.1
  n: [32, 128, 512]
  m: 1024
