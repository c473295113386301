# Convergence rates. With 59 replicates and no violation, a failure rate under 5% is shown at 95% confidence.
name: paper
seed: 0
data: {distribution: beta, a: 2, b: 5}
replicates: 59
grid:
  activation: [sigmoid, tanh, ramp, sine, step]
  V: [1, 2]
  lam: [0.1, 1]
  n: [16, 128, 1024, 8192, 65536]
  m: [64, 512, 4096]
