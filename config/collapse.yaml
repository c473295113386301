# The collapse to the constant generator G ≡ V, with λ closest together around each V's critical value.
name: collapse
seed: 0
data: {distribution: beta, a: 2, b: 5}
replicates: 24
grid:
  activation: [sigmoid]
  V: [1, 2, 4]
  lam: [0, 0.05, 0.1, 0.15, 0.2, 0.22, 0.23, 0.24, 0.3, 0.4, 0.45, 0.5, 0.52, 0.53, 0.55, 0.6, 0.7, 0.8,
        0.85, 0.9, 0.92, 0.93, 0.95, 1, 1.2]
  n: [1024]
  m: [1024]
