name: deep
seed: 0
data: {dataset: digits}
networks: conv
training: {steps: 3000, batch_size: 64, learning_rate: 0.001, critic_steps: 1000}
noise_dim: 8
codes: {categorical: 10, continuous: 2, sd: 0.25}
replicates: 5
first_replicate: 0
delta: 0.05
grid:
  activation: [leaky_relu]
  V: [2.0]
  lam: [0.02, 0.2]
  n: [32, 128, 512]
  m: [256, 4096]
  width: [32]
  depth: [3]
  objective: [infogan]
bounds:
  spectral: {target: held_out_gap, formula: spectral_d * sqrt(d / n) + 
      spectral_d * spectral_g * sqrt(k / m), side: upper}
  parameters: {target: held_out_gap, formula: sqrt(parameters_d / n), side: 
      upper}
constants: {C: 2.13, C1: 6.0, card_d: vertices, card_g: vertices}
trainer: accurate
alternating: {steps: 2000, batch_size: 64, learning_rate: 0.01}
effort: 1
precision: 0.1
device: auto
