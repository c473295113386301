"""The measured variables of sweep.nc: their long names, and the stored rows that they come from."""

FORMAT_VERSION = 3

LONG_NAMES = {
    "activation": "activation, as discriminator/generator where they differ",
    "V": "ℓ1 bound on each layer's weights",
    "lam": "regularization weight λ",
    "width": "neurons of the generator",
    "objective": "objective",
    "n": "size of the data sample",
    "m": "size of the noise sample",
    "replicate": "index of the pair of samples",
    "level": "quantile level",
    "code": "the code that is varied",
    "code_level": "class or value to which the code is set",
    "objective_equation": "the objective's equation in the paper, or its description",
    "objective_floor": "α(0) + β(0), the distance when the laws match",
    "supremum": "whether the maximum over discriminators is proved or an estimate",
    "column": "name of the data's coordinate",
    "d_population": "population value d_I, (7)",
    "d_nm": "value with both samples, (8)",
    "d_n": "value with the data sample and the noise population, (9)",
    "gap_nm": "gap (10), d_nm − d_population",
    "gap_n": "gap (11), d_n − d_population",
    "solver_error": "estimated error of gap (10)",
    "solver_error_n": "estimated error of gap (11)",
    "solver_error_population": "estimated error of (7)",
    "placebo_gap": "the gap found with the population as its own sample, which should be 0",
    "solver_work": "work spent on the fit of (8), where its first pass counts as 1",
    "solver_work_n": "work spent on the fit of (9), where its first pass counts as 1",
    "predicted_rms": "rms of gap (10) by the limit law [L10]",
    "predicted_rms_n": "rms of gap (11) by the limit law [L10]",
    "limited_by": "what keeps gap (10) unresolved, if it is",
    "limited_by_n": "what keeps gap (11) unresolved, if it is",
    "effort_to_resolve": "rough effort at which gap (10) would be resolved",
    "effort_to_resolve_n": "rough effort at which gap (11) would be resolved",
    "seconds_to_resolve": "rough CPU time of the cell's fits of (8) at effort_to_resolve",
    "seconds_to_resolve_n": "rough CPU time of the cell's fits of (9) at effort_to_resolve_n",
    "population_source": "fit that gave the generator of (7)",
    "excess_risk": "F(Ĝ) − d_I for the generator Ĝ of (8)",
    "fitted_gap": "F̂(Ĝ) − F(Ĝ) for the generator Ĝ of (8)",
    "fit_distance": "maximum over discriminators on the population, V·ρ if linear, for Ĝ of (8)",
    "distance_population": "maximum over discriminators, V·ρ if linear, for the generator G* of (7)",
    "generator_mean": "reward on the population, Q avg(Ĝ) if linear, for the generator Ĝ of (8)",
    "generator_mean_population": "reward, Q avg(G*) if linear, for the generator G* of (7)",
    "generator_quantile": "quantiles of the generator G* of (7)",
    "generator_sample": "samples of the generator G* of (7)",
    "data_plane": "share of the population in each cell of a grid over two of its coordinates",
    "plane_coordinate": "those two coordinates, which vary most",
    "data_sample": "samples of the population",
    "frank_wolfe_gap": "Frank-Wolfe gap of the discriminator in (8)",
    "frank_wolfe_gap_n": "Frank-Wolfe gap of the discriminator in (9)",
    "frank_wolfe_gap_population": "Frank-Wolfe gap of the discriminator in (7)",
    "information": "L_I of (3), with both samples",
    "information_n": "L_I of (3), with the data sample and the noise population",
    "information_population": "L_I of (3), for the population's generator",
    "auxiliary_hidden": "hidden weights of the auxiliary network for the population's generator, bias last",
    "auxiliary_output": "its output weights, bias last; the heads are the logits, then the continuous codes",
    "code_sample": "generator_sample with one code set to code_level",
    "data_code": "the auxiliary network's most likely class for each row of data_sample",
    "alternating_value": "F̂(Ĝ) for the generator Ĝ of alternating Adam, by the accurate search",
    "alternating_loss": "the last loss that alternating Adam itself reports",
    "alternating_excess_risk": "F(Ĝ) − d_I for the generator Ĝ of alternating Adam",
    "optimisation_error": "alternating_value − d_nm",
    "sampling_error": "alternating_excess_risk − optimisation_error",
    "hidden_alternating": "hidden weights of the generator of alternating Adam, bias last",
    "output_alternating": "output weights of the generator of alternating Adam, bias last",
    "hidden": "hidden weights of the generator of (8), bias last",
    "output": "output weights of the generator of (8), bias last",
    "hidden_n": "hidden weights of the generator of (9), bias last",
    "output_n": "output weights of the generator of (9), bias last",
    "hidden_population": "hidden weights of the generator of (7), bias last",
    "output_population": "output weights of the generator of (7), bias last",
    "discriminator_hidden": "hidden weights of the best discriminator in (8), bias last",
    "discriminator_output": "output weights of the best discriminator in (8), bias last",
    "discriminator_hidden_n": "hidden weights of the best discriminator in (9), bias last",
    "discriminator_output_n": "output weights of the best discriminator in (9), bias last",
    "data_mean": "x̄ = P_n avg(x)",
    "data_mean_population": "μ = P avg(x)",
    "data_sd_population": "σ, the standard deviation of avg(x)",
    "data_quantile": "quantiles of the population or, of a private table, of its histogram",
    "deviation_x": "Δ_x = sup_D |(P_n − P) D|",
    "deviation_z": "Δ_z = sup over D and G of |(Q_m − Q)(D(G) + λ avg G)|",
    "deviation_dg": "sup_D (Q_m − Q) D(G*), for the generator G* of the population fit",
    "deviation_g": "(Q_m − Q) avg(G*), for the generator G* of the population fit",
    "rademacher_d": "R_n(𝒟), (22)",
    "rademacher_g": "R_m(𝒢), (22)",
    "rademacher_dg": "R_m(𝒟∘𝒢), (22)",
    "rademacher_d_plus": "R_n(𝒟⁺), (22) for discriminators with a bias",
    "rademacher_dg_plus": "R_m(𝒟⁺∘𝒢), (22) for discriminators with a bias",
    "collapse_distance": "V·ρ(P, δ_V), the distance to the collapsed generator",
    "collapse_sd": "V·sd f*, for the neuron f* that best detects the collapsed generator",
    "critical_lam_lower": "λ₋, below which the generator does not collapse",
    "critical_lam_upper": "λ₊, above which the generator collapses",
    "neuron_sd": "standard deviation of the neuron in [L3]",
    "neuron_kurtosis": "kurtosis of the neuron in [L3]",
}
DERIVED = {
    "_lower": "proved lower bound on {}",
    "_upper": "proved upper bound on {}",
    "_stderr": "standard error of {}",
    "_sample": "{}, given the replicate's sample",
    "_centred": "centred {}",
}

LAW_KEYS = ("collapse_distance", "collapse_sd", "neuron_sd", "neuron_kurtosis")
DEVIATIONS = {
    kind: [f"deviation_{name}{end}" for name in names for end in ("", "_lower", "_upper")]
    for kind, names in (("data", ["x"]), ("generator", ["z", "dg", "g"]))
}
COMPLEXITIES = {
    f"rademacher_{name}": kind
    for kind, names in (
        ("data", ["d", "d_centred", "d_plus"]),
        ("noise", ["g", "g_centred", "dg", "dg_centred", "dg_plus"]),
    )
    for name in names
}
PICTURED = (
    "generator_quantile",
    "data_quantile",
    "generator_sample",
    "data_sample",
    "code_sample",
    "generator_sample_population",
)
"""Stored in single precision, which keeps a study of images small."""


def long_name(name: str) -> str:
    if name in LONG_NAMES:
        return LONG_NAMES[name]
    stem, _, suffix = name.rpartition("_")
    return DERIVED[f"_{suffix}"].format(long_name(stem))
