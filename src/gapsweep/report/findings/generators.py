"""What the generator does with its codes, and why its images look as they do."""

import xarray as xr

from gapsweep.report import wording
from gapsweep.report.analysis.codes import (
    code_name,
    data_variance,
    information,
    most_informative,
    movement,
    swept,
)
from gapsweep.report.analysis.plane import mismatches
from gapsweep.report.analysis.results import Results, Selection, tidy
from gapsweep.report.markup import literal


def codes(study: Results) -> list[str]:
    frame = information(study, {})
    if frame.empty:
        return []
    best, setting = frame.loc[frame.population.idxmax()], most_informative(study, frame)
    share = (best.population - best.ignored) / (best.ceiling - best.ignored)
    sentences = [
        f"$L_I$ reaches {wording.decimal(best.population)} nats against a ceiling of "
        f"{wording.decimal(best.ceiling)} ({wording.setting(setting)}), which is {share:z.0%} of the way up "
        f"from the {wording.decimal(best.ignored)} of a generator that ignores its codes."
    ]
    if clauses := controls(study, setting):
        sentences.append(
            "There, changing one code alone moves the output by this share of the data's standard deviation: "
            f"{wording.listed(clauses, 6)}."
        )
    if best.lam > 0 and len(unrewarded := frame.population[frame.lam == 0]):
        sentences.append(
            f"With no reward, at $\\lambda=0$, $L_I$ is at most {wording.decimal(unrewarded.max())}."
        )
    return sentences


def controls(study: Results, setting: Selection) -> list[str]:
    clauses = []
    for code in study.values("code") if "code_sample" in study.data else []:
        if (outputs := swept(study, setting, code)).notnull().all():
            share, column = movement(study, code, outputs)
            named = study.varies("coordinate") and not study.image_shape and share >= 0.005
            where = f" (most of all in {literal(study.values('column')[column])})" if named else ""
            clauses.append(f"{share:.0%} for {code_name(code)}{where}")
    return clauses


def images(study: Results) -> list[str]:
    if not study.image_shape:
        return []
    d, V, width = study.data.sizes["coordinate"], study.values("V")[-1], int(study.data.width.max())
    budget = (
        f"discriminator's neuron shares an $\\ell_1$ budget of at most $V$ = {wording.coordinate(V)} among "
        f"$d$ = {d:,} pixel values, which is {wording.number(V / d, 2)} each."
    )
    sentences = [f"A {budget}"]
    if d > V:
        sentences = [
            f"The budget limits how much the images can look like the data: a {budget}",
            "A smooth neuron is then nearly linear in any pattern that spans the image. It compares little "
            "more than the mean image and a few pixels at a time, so the generator gains little by drawing "
            "shapes.",
        ]
    if width < d:
        sentences.append(
            f"Every pixel is also a mix of the same $H$ = {width} hidden neurons, so a generator's images "
            f"span at most {width} of the {d:,} dimensions."
        )
    variance = study.data.generator_quantile.var("level").sum("coordinate", min_count=1)
    settings = tidy(xr.Dataset({"contrast": (variance / data_variance(study)) ** 0.5})).dropna()
    if len(settings):
        best = settings.loc[settings.contrast.idxmax()]
        sentences.append(
            f"From image to image, generated pixels vary at most {best.contrast:.0%} as much as real ones "
            f"({study.place(best)})."
        )
    return sentences


def resemblance(study: Results) -> list[str]:
    if (settings := mismatches(study, study.shown)).empty:
        return []
    best, unlike = settings.iloc[0], int(settings.unlike.sum())
    where = f"At best ({study.place(best)})" if len(settings) > 1 else "In the plane shown"
    figures = (
        f"{where}, {best.stray:.0%} of its points fall where the data have almost none, and it misses "
        f"{best.missed:.0%} of the data."
    )
    if not unlike:
        return [f"The generator lies where the data do. {figures}"]
    scope = f" in {wording.share(unlike, len(settings), 'setting')}" if len(settings) > 1 else ""
    return [
        f"The generator does not resemble the data{scope}. {figures}",
        "A small gap then says only that a sample gives the same poor fit as the population.",
    ]
