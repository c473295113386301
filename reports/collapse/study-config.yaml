name: collapse
seed: 0
data:
  distribution: beta
  a: [2.0]
  b: [5.0]
networks: two_layer
training: {steps: 3000, batch_size: 64, learning_rate: 0.001, critic_steps: 1000}
noise_dim: 1
codes: {categorical: 0, continuous: 0, sd: 0.25}
replicates: 24
first_replicate: 0
delta: 0.05
grid:
  activation: [sigmoid]
  V: [1.0, 2.0, 4.0]
  lam: [0.0, 0.05, 0.1, 0.15, 0.2, 0.22, 0.23, 0.24, 0.3, 0.4, 0.45, 0.5, 0.52, 
      0.53, 0.55, 0.6, 0.7, 0.8, 0.85, 0.9, 0.92, 0.93, 0.95, 1.0, 1.2]
  n: [1024]
  m: [1024]
bounds: {}
constants: {C: 2.13, C1: 6.0, card_d: vertices, card_g: vertices}
trainer: accurate
alternating: {steps: 2000, batch_size: 64, learning_rate: 0.01}
effort: 1
precision: 0.1
device: auto
