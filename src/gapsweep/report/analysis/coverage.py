"""What an unfinished or partly failed study lacks, and where its suprema are only estimates."""

import xarray as xr

from gapsweep.report import wording
from gapsweep.report.analysis.results import Results, tidy
from gapsweep.report.markup import literal

RESULTS = {
    "d_population": "population solution",
    "gap_nm": "value of gap (10)",
    "gap_n": "value of gap (11)",
    "deviation_x": "data deviation",
    "deviation_z": "noise deviation",
    "rademacher_d_sample": "discriminator complexity",
    "rademacher_dg_sample": "composition complexity",
    "alternating_value": "fit by alternating Adam",
}
LINEAR_RESULTS = ("deviation_z",)


def lacking(study: Results, name: str) -> tuple[int, int]:
    """How many values of a result are absent, and how many the study calls for."""
    absent = study.data[name].isnull()
    wanted = xr.ones_like(absent) & (study.linear if name in LINEAR_RESULTS else True)
    return int((absent & wanted).sum()), int(wanted.sum())


def missing(study: Results) -> list[str]:
    """Sentences that say what is absent; none for a complete study."""
    sentences = []
    counts = {noun: lacking(study, name) for name, noun in RESULTS.items() if name in study.data}
    absent = [f"{noun} ({part:,} of {whole:,})" for noun, (part, whole) in counts.items() if part]
    if absent:
        sentences.append(f"Results not yet computed, by kind: {wording.listed(absent)}.")
    cells = tidy(study.finished.to_dataset(name="finished"))
    empty = cells[~cells.finished]
    if len(empty):
        sentences.append(
            f"There is no fit on both samples in {wording.share(len(empty), len(cells), 'cell')}."
        )
        whole_values = [
            wording.setting({axis: value})
            for axis in study.axes
            for value in study.values(axis)
            if not cells.finished[cells[axis] == value].any()
        ]
        if whole_values and len(empty) < len(cells):
            sentences.append(f"None is finished for {wording.listed(whole_values, 8)}.")
    failures = study.stored_json("failures") or []
    sentences += [literal(failure) for failure in failures[:10]]
    if len(failures) > 10:
        sentences.append(f"The dataset's attribute “failures” names {len(failures) - 10:,} more failures.")
    return sentences


def earlier_audit(study: Results) -> str:
    if not study.data.attrs.get("first_audit"):
        return ""
    return (
        "These results come from gapsweep 0.1.0. Its audit judged (12) without the discriminator's bias, "
        "made no "
        "correction for the number of cells and did not test for power laws. Run the study again for today's "
        "verdicts."
    )


def estimates(study: Results) -> list[str]:
    """Sentences on the settings whose inner maximum has no tight proof; none if it always has."""
    if "supremum" not in study.data:
        return []
    pairs = tidy(study.data[["supremum"]])
    unproved = pairs[pairs.supremum == "estimate"]
    if unproved.empty:
        return []
    where = "In every setting"
    if len(unproved) < len(pairs):
        # Name whole objectives or activations where that is enough.
        for axes in (["objective"], ["activation"], ["activation", "objective"]):
            if set(axes) <= set(pairs) and (pairs.groupby(axes).supremum.nunique() == 1).all():
                places = [study.place(row) for _, row in unproved[axes].drop_duplicates().iterrows()]
                where = f"For {wording.listed(places if len(axes) == 1 else [f'({p})' for p in places], 8)}"
                break
    return [
        f"{where}, the best discriminator is found by a search that cannot prove that it has found the best.",
        "The values, gaps and distances there, and the solver's error, are estimates: a better discriminator "
        "may exist. Verdicts still rest on proved brackets, which are wide there and leave more undecided.",
    ]
