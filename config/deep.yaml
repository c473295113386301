# A convolutional InfoGAN on scikit-learn's 8 × 8 digits. docs/deep.md explains the measurements.
name: deep
data: {dataset: digits}
networks: conv
codes: {categorical: 10, continuous: 2}
replicates: 5
grid:
  objective: infogan
  V: [2]
  lam: [0.02, 0.2]
  n: [32, 128, 512]
  m: [256, 4096]
bounds:
  spectral: {target: held_out_gap, formula: "spectral_d * sqrt(d / n) + spectral_d * spectral_g * sqrt(k / m)"}
  parameters: {target: held_out_gap, formula: "sqrt(parameters_d / n)"}
