# A gapsweep study. Every key has a default, and this file is the whole study.
#   gapsweep check    validates it and estimates its cost
#   gapsweep run      runs it; after an edit, only what is new is trained

# name: study                 # results/NAME/sweep.nc and reports/NAME/index.html; default: this file's stem
seed: 0

data: {distribution: beta, a: 2, b: 5}
# data: {distribution: uniform, dim: 2}
# data: {distribution: mixture, components: [{weight: 1, a: 2, b: 8}, {weight: 1, a: 8, b: 2}]}
# data: {distribution: ring}                                 # eight Gaussians in the plane
# data: {dataset: iris, columns: ["petal length (cm)"]}      # also wine, digits
# data: {file: my.csv, columns: [height, weight]}            # text, .xlsx, Parquet, .npy or .npz
# data: {file: my.csv, missing: [-999], ignore: [label], public: true}    # public: rows may be shown
# data: {file: faces.csv, shape: [24, 24]}                   # images, which the report then shows
# data: {sampler: "mine:draw"}                               # draw(size, rng), in mine.py beside this file
# populations: {line: {distribution: beta}, plane: {distribution: beta, dim: 2}}     # in place of data
# networks: mlp               # or conv, or your own modules; these take relu and leaky_relu, and grid.depth
# noise_dim: 1                # default: the data's dimension, at most 4
# codes: {categorical: 3, continuous: 1}      # InfoGAN's codes, further inputs of every generator

replicates: 16                # independent samples per cell
# first_replicate: 16         # a co-author's share, which `gapsweep merge` adds
delta: 0.05                   # the probability with which a bound may fail

grid:
  activation: [sigmoid]       # also tanh, ramp, sine, step; step/sigmoid is discriminator/generator
  V: [2]                      # the bound on each layer's weights
  lam: [0.1, 1]               # the weight of the regularizer
  n: [64, 256, 1024]          # data sample sizes
  m: [64, 256]                # noise sample sizes
  # width: [4, 8]             # the generator's neurons; default 8
  # objective: [linear, vanilla]      # also infogan, log, phi, phi6, phi/sqrt, …; default linear

# trainer: alternating        # also fit by minibatch Adam, and compare; default accurate
# alternating: {steps: 2000, batch_size: 64, learning_rate: 0.01}

# bounds:                     # your own, audited beside the paper's
#   mine: {target: gap_n, formula: "V * sqrt(log(2 / delta) / (2 * n))"}

# precision: 0.1              # a fit stops once its error is this share of the gap
# effort: 1                   # multiplies the work that a fit may get; raise it for unresolved cells

# device: auto                # or cpu, cuda
# job_minutes: 30             # the work per job; default: chosen from the study's size
