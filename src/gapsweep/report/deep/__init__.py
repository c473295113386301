"""The report of a study of deep networks, where each gap stands beside its placebo and the fit's quality."""
