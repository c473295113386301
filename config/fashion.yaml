# deep.yaml for a cluster, on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT licence).
# docs/deep.md shows how to make fashion.npy.
name: fashion
data: {file: fashion.npy, public: true}
networks: conv
noise_dim: 32
codes: {categorical: 10, continuous: 2}
replicates: 16
training: {steps: 20000, critic_steps: 3000}
grid:
  objective: infogan
  width: [64]
  depth: [4]
  V: [2]
  lam: [0.02, 0.2]
  n: [128, 512, 2048, 8192, 32768]
  m: [1024, 65536]
bounds:
  spectral: {target: held_out_gap, formula: "spectral_d * sqrt(d / n) + spectral_d * spectral_g * sqrt(k / m)"}
  parameters: {target: held_out_gap, formula: "sqrt(parameters_d / n)"}
