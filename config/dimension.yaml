# The gap against the data's dimension, with Beta(2, 5) in each coordinate and one noise coordinate.
name: dimension
populations:
  d1: {distribution: beta, dim: 1}
  d2: {distribution: beta, dim: 2}
  d4: {distribution: beta, dim: 4}
  d8: {distribution: beta, dim: 8}
  d16: {distribution: beta, dim: 16}
noise_dim: 1
replicates: 32
grid:
  activation: [sigmoid]
  V: [1]
  lam: [0.1]
  n: [64, 256, 1024]
  m: [256]
