"""How far alternating Adam is from the optimum, and how much of that is the optimiser's."""

from gapsweep.report import wording
from gapsweep.report.analysis.results import Results
from gapsweep.report.analysis.training import beaten, error_split


def alternating(study: Results) -> list[str]:
    cells = error_split(study, study.held)
    if cells.empty:
        return []

    def median(column: str) -> str:
        return wording.number(cells[column].median(), 2, scientific=True)

    dominated = int((cells.optimisation_error > cells.sampling_error).sum())
    medians = f" (medians over {len(cells)} settings)" if len(cells) > 1 else ""
    sentences = [
        f"At {wording.setting(study.held)}, alternating Adam's generator has an rms excess risk of "
        f"{median('alternating_excess_risk')}, with {median('optimisation_error')} from optimisation and "
        f"{median('sampling_error')} from sampling{medians}.",
        f"Optimisation is the larger part in {wording.share(dominated, len(cells), 'setting')}.",
    ]
    if len(ratios := cells.optimisation_over_gap.dropna()):
        sentences.append(
            "Where gap (10) is resolved, the optimisation error is a median "
            f"{wording.number(ratios.median(), 2)} times that gap, and would be part of any gap "
            "measured with Adam."
        )
    sentences.append(f"Adam's own last loss misses its generator's value by {median('loss_error')}.")
    if fits := int(beaten(study).sum()):
        sentences.append(
            f"In {wording.share(fits, int(study.data.optimisation_error.count()), 'fit')} on the grid, Adam "
            "beats the accurate solver by more than its estimated error, so their gaps are too high."
        )
    return sentences
