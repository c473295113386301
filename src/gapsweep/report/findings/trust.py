"""How far the numbers can be relied on."""

from gapsweep.report import wording
from gapsweep.report.study import Study, tidy


def trust(study: Study) -> list[str]:
    cells = tidy(study.summary("gap_nm")).dropna(subset="value")
    if cells.empty:
        return ["No fit is finished yet."]
    others = cells[~cells.resolved]
    resolved = wording.share(len(cells) - len(others), len(cells), "cell")
    sentences = [f"Gap (10) is resolved, at over ten times the solver's error, in {resolved}."]
    if len(others):
        kinds = [
            f"{amount:,} {words}"
            for amount, words in (
                (int((others.lam == 0).sum()), r"at $\lambda=0$"),
                (int((others.value == 0).sum()), "with a gap of exactly zero"),
            )
            if amount
        ]
        among = f", which include {wording.listed(kinds)}," if kinds else ""
        sentences.append(
            f"Unresolved cells{among} are marked wherever they appear and enter no rate or ratio."
        )
    return [*sentences, replicates(study)]


def replicates(study: Study) -> str:
    counts = study.data.gap_nm.count("replicate")
    fewest, most = int(counts.where(counts > 0).min()), int(counts.max())
    if most == 1:
        return "With one replicate there are no intervals, and each figure shows a single draw."
    amount = (
        wording.count(most, "replicate")
        if fewest == most
        else f"as few as {wording.count(fewest, 'replicate')}"
    )
    return (
        f"With {amount}, a cell without violations shows a failure rate under "
        f"{wording.number(100 * (1 - 0.05 ** (1 / fewest)))}% at 95% confidence."
    )
