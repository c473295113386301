name: dimension
seed: 0
populations:
  d1: {distribution: beta, dim: 1}
  d2: {distribution: beta, dim: 2}
  d4: {distribution: beta, dim: 4}
  d8: {distribution: beta, dim: 8}
  d16: {distribution: beta, dim: 16}
networks: two_layer
training: {steps: 3000, batch_size: 64, learning_rate: 0.001, critic_steps: 1000}
noise_dim: 1
codes: {categorical: 0, continuous: 0, sd: 0.25}
replicates: 32
first_replicate: 0
delta: 0.05
grid:
  activation: [sigmoid]
  V: [1.0]
  lam: [0.1]
  n: [64, 256, 1024]
  m: [256]
bounds: {}
constants: {C: 2.13, C1: 6.0, card_d: vertices, card_g: vertices}
trainer: accurate
alternating: {steps: 2000, batch_size: 64, learning_rate: 0.01}
effort: 1
precision: 0.1
device: auto
