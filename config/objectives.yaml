# Do the findings for (7) carry over to the paper's other objectives, and to training by alternating Adam?
name: objectives
seed: 0
data: {distribution: beta, a: 2, b: 5}
replicates: 12
trainer: alternating
grid:
  objective: [linear, vanilla, infogan, log, phi, phi/identity]
  activation: [sigmoid]
  V: [2]
  lam: [0.1]
  n: [64, 256, 1024, 4096]
  m: [256]
