# Real images: scikit-learn's 8 × 8 digits, so d = 64. Beyond the plane every supremum is an estimate.
# The deviations and complexities show their rates; the gaps are smaller than the solver's error.
name: digits
seed: 0
data: {dataset: digits}
noise_dim: 2
replicates: 12
grid:
  activation: [sigmoid]
  V: [4]
  lam: [0.1]
  n: [64, 256, 1024]
  m: [64, 256, 1024]
