"""What an unfinished or partly failed study lacks."""

from gapsweep.report import wording
from gapsweep.report.markup import literal
from gapsweep.report.study import Study, tidy

RESULTS = {
    "d_population": "population solution",
    "gap_nm": "value of gap (10)",
    "gap_n": "value of gap (11)",
    "deviation_x": "data deviation",
    "deviation_z": "noise deviation",
    "rademacher_d_sample": "discriminator complexity",
    "rademacher_dg_sample": "composition complexity",
}


def missing(study: Study) -> list[str]:
    """Sentences that say what is absent; none for a complete study."""
    sentences = []
    absent = [
        f"{noun} ({lacking:,} of {study.data[name].size:,})"
        for name, noun in RESULTS.items()
        if (lacking := int(study.data[name].isnull().sum()))
    ]
    if absent:
        sentences.append(f"Results not yet computed, by kind: {wording.listed(absent)}.")
    cells = tidy(study.finished.to_dataset(name="finished"))
    empty = cells[~cells.finished]
    if len(empty):
        sentences.append(f"There is no fit of (8) in {wording.share(len(empty), len(cells), 'cell')}.")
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
