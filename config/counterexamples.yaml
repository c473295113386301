# A map of n against m that reaches n >> m, where the paper's subtracted terms drive its bounds below zero.
# docs/theory.md lists the cells in which each claim fails.
name: counterexamples
seed: 0
data: {distribution: beta, a: 2, b: 5}
replicates: 16
delta: 0.05
grid:
  # Step is not Lipschitz and sine is not monotone, so each falls outside one family of claims.
  activation: [sigmoid, step, sine]
  V: [1]
  # From 0.5 on, the sigmoid generator collapses and both gaps are known exactly.
  lam: [0, 0.5, 1]
  n: [100, 1000, 10000, 100000]
  m: [10, 100, 1000]
