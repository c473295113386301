# Beta(2, 5) beside laws on which the bounds are nearly tight. At this λ every generator collapses.
name: hardest
populations:
  beta: {distribution: beta, a: 2, b: 5}
  arcsine: {distribution: beta, a: 0.5, b: 0.5}
  two-ends: {distribution: beta, a: 0.1, b: 0.1}
  coin: {distribution: coin}
replicates: 800
grid:
  activation: [sigmoid, ramp]
  V: [1]
  lam: [2]
  n: [64, 256, 1024]
  m: [16]
