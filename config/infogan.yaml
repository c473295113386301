# Three clusters in the plane, and a three-way code that the auxiliary network must recover from the output.
name: infogan
seed: 0
data:
  distribution: mixture
  components:
    - {a: [6, 6], b: [34, 34]}
    - {a: [34, 6], b: [6, 34]}
    - {a: [20, 34], b: [20, 6]}
noise_dim: 2
codes: {categorical: 3}
replicates: 6
grid:
  objective: [infogan]
  activation: [sigmoid]
  V: [8]
  lam: [1]
  n: [64, 256, 1024]
  m: [256]
