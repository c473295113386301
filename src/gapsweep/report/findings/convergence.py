"""How large the gap is and how fast it falls."""

import math
from itertools import combinations
from typing import Any

import pandas as pd
from scipy.special import chdtri

from gapsweep.report import wording
from gapsweep.report.analysis.effects import collapsed
from gapsweep.report.analysis.rates import OTHER_SIZE, exponents, with_reward
from gapsweep.report.analysis.results import Results, pick, tidy

LEVEL = 0.1
"""An exponent closer to zero than this is described as no change."""
FAST = -0.75
"""An exponent below this is nearer to 1/n than to its root."""
PLACES_NAMED = 5
NAMES = {
    "gap_nm": "gap (10)",
    "gap_n": "gap (11)",
    "excess_risk": "the excess risk",
    "deviation_x": r"the deviation $\Delta_x$",
    "deviation_z": r"the deviation $\Delta_z$",
}


def behaviour(row: Any) -> str:
    """Settings are summarised together only if they share this."""
    if row.exponent_bent:
        return "bent"
    if abs(row.exponent) < LEVEL:
        return "level"
    return "growing" if row.exponent > 0 else "fast" if row.exponent < FAST else "falling"


def trend(study: Results, rates: pd.DataFrame, name: str, axis: str) -> str:
    """A clause on one quantity's exponents, with a part for each way in which its settings behave."""
    rows = rates[rates.series == name]
    fitted = rows.dropna(subset="exponent")
    if fitted.empty:
        reason = "resolved" if rows.exponent_unresolved.any() else "finished"
        return f"{NAMES[name]} has no rate, since no setting is {reason} at two values of ${axis}$"
    groups = sorted(
        (group for _, group in fitted.groupby(list(map(behaviour, fitted.itertuples())))), key=len
    )
    if len(groups) == 1:
        return f"{NAMES[name]} {law(study, fitted, name, axis)}"
    parts = (f"{law(study, group, name, axis)} for {named(study, group, fitted)}" for group in groups[::-1])
    return f"{NAMES[name]} {'; it '.join(parts)}"


def named(study: Results, group: pd.DataFrame, among: pd.DataFrame) -> str:
    """The settings, by as few of their axes as tell them from the others."""
    axes = [axis for axis in study.axes if axis in among and among[axis].nunique() > 1]
    subsets = (list(some) for count in range(1, len(axes) + 1) for some in combinations(axes, count))
    # The activation is named whenever the group has only one, even if another axis would do.
    needed = {"activation"} if "activation" in axes and group.activation.nunique() == 1 else set()
    some = next(
        s for s in subsets if needed <= set(s) and len(among.merge(group[s].drop_duplicates())) == len(group)
    )
    places = [study.place(row) for _, row in group[some].drop_duplicates().iterrows()]
    if len(places) > PLACES_NAMED and len(group) > len(among) / 2:
        return "most settings"
    return wording.listed(places if len(some) == 1 else [f"({place})" for place in places], PLACES_NAMED)


def law(study: Results, fitted: pd.DataFrame, name: str, axis: str) -> str:
    if fitted.exponent_bent.all():
        return f"follows no power law in ${axis}$ ({overall_change(study, fitted, name, axis)})"
    middle = fitted.exponent.median()
    verb = (
        "falls like" if middle <= -LEVEL else "grows like" if middle >= LEVEL else "hardly changes, going as"
    )
    if len(fitted) > 1:
        ends = wording.span(*map(wording.exponent, (fitted.exponent.min(), fitted.exponent.max())))
        detail = f"median of {len(fitted)} settings" + (f", range {ends}" if " " in ends else "")
    elif fitted.exponent_lower.notna().all():
        ends = wording.span(
            *(wording.exponent(fitted[f"exponent_{end}"].item()) for end in ("lower", "upper"))
        )
        detail = f"95% interval {ends}"
    else:
        detail = "one setting"
    if fitted.exponent_lower.isna().all():
        detail += "; too few replicates for an interval"
    return f"{verb} {wording.power(axis, middle)} ({detail})"


def overall_change(study: Results, settings: pd.DataFrame, name: str, axis: str) -> str:
    summary = pick(study.summary(name), {OTHER_SIZE[axis]: study.held[OTHER_SIZE[axis]]})
    cells = tidy(summary).merge(settings)
    keys = [key for key in study.axes if key in settings]
    curves = cells[cells.resolved].groupby(keys).value
    falls = curves.first() / curves.last()
    ends = wording.span(*(wording.number(end, 2) for end in (falls.min(), falls.max())))
    return f"its first resolved value is {ends} times its last"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def left_out(rates: pd.DataFrame, name: str) -> list[str]:
    rows = rates[rates.series == name]
    if rows.exponent.isna().all() or not (cells := int(rows.exponent_unresolved.sum())):
        return []
    without = int((rows.exponent.isna() & (rows.exponent_unresolved > 0)).sum())
    tail = f", which leaves {wording.count(without, 'setting')} without a rate" if without else ""
    return [f"The fits for {NAMES[name]} leave out {wording.count(cells, 'unresolved cell')}{tail}."]


def rate_in_n(study: Results) -> list[str]:
    if not study.varies("n"):
        return []
    rates = exponents(study, "n", {})
    main = with_reward(study, rates)
    mixed = len(main) < len(rates)
    opening = r"for $\lambda>0$, " if mixed else ""
    sentences = [
        sentence(opening + trend(study, main, "gap_nm", "n")),
        sentence(trend(study, main, "gap_n", "n")),
    ]
    bounded = main[(main.series == "gap_nm") & ~main.exponent_bent].dropna(subset="exponent_lower")
    if len(bounded):
        inside = int(((bounded.exponent_lower <= -0.5) & (bounded.exponent_upper >= -0.5)).sum())
        sentences.append(
            "The 95% interval for gap (10) contains −1/2 in "
            f"{wording.share(inside, len(bounded), 'setting')}."
        )
    if mixed:
        sentences.append(sentence(r"at $\lambda=0$, " + trend(study, rates[rates.lam == 0], "gap_nm", "n")))
    if study.lead.linear and study.data.sizes["coordinate"] > 2:
        # The gap is seldom resolved here, but the deviation that bounds it in (7) is.
        sentences.append(sentence(trend(study, rates[rates.lam == rates.lam.min()], "deviation_x", "n")))
    return sentences + left_out(rates, "gap_nm")


def rate_in_m(study: Results) -> list[str]:
    if not study.varies("m"):
        return []
    rates = exponents(study, "m", {})
    opening = f"at {wording.setting({'n': study.held['n']})}, "
    # A collapsed generator is a constant, so it says nothing about how much the noise matters.
    gaps = rates[rates.series == "gap_nm"].merge(tidy(collapsed(study).to_dataset(name="collapsed")))
    fallen = int(gaps.collapsed.sum())
    clauses = []
    if fallen < len(gaps):
        scope = "where the generator has not collapsed, " * bool(fallen)
        clauses.append(opening + scope + trend(study, gaps[~gaps.collapsed], "gap_nm", "m"))
    if fallen:
        share = wording.share(fallen, len(gaps), "setting")
        clauses.append(f"in {share} the generator has collapsed to a constant, which ignores its noise")
    if study.lead.linear:
        clauses.append(trend(study, rates, "deviation_z", "m"))
    return [*map(sentence, clauses), *left_out(rates, "gap_nm")]


def size(study: Results) -> list[str]:
    gap = study.summary("gap_nm")
    cells = tidy(pick(gap, study.held)).dropna(subset="value")
    if cells.empty:
        return []
    trusted, where = cells[cells.resolved], f"At {wording.setting(study.held)}"
    if trusted.empty:
        state = "is exactly zero" if (cells.value == 0).all() else "cannot be told from the solver's error"
        return [f"{where}, gap (10) {state} in {wording.share(len(cells), len(cells), 'setting')}."]
    ends = wording.span(
        *(wording.number(end, 2, scientific=True) for end in (trusted.value.min(), trusted.value.max()))
    )
    among = f" over the {len(trusted)} resolved settings" if len(trusted) > 1 else ""
    return [f"{where}, the rms of gap (10) is {ends}{among}.", *against_predictions(study)]


def against_predictions(study: Results) -> list[str]:
    gap, data = study.summary("gap_n"), study.data
    laws = {
        r"small-$\lambda$ prediction [L9]": data.prediction_rms.where(data.prediction_law == "L9"),
        "collapse prediction [L6]": data.prediction_rms.where(data.prediction_law == "L6"),
    }
    if "predicted_rms_n" in data:
        laws["conjectured limit law [L10]"] = data.predicted_rms_n.where(
            data.predicted_status == "conjecture"
        )
    ratios = {name: (gap.value / law.where(law > 0)).where(gap.resolved) for name, law in laws.items()}
    clauses = [
        f"{float(ratio.median()):.2f} times the {name} "
        f"({'median of ' * (cells > 1)}{wording.count(cells, 'cell')})"
        for name, ratio in ratios.items()
        if (cells := int(ratio.count()))
    ]
    if not clauses:
        return []
    # The rms of R normal gaps is its true value times the root of χ²(R) / R.
    replicates = int(data.gap_n.count("replicate").max())
    chance = wording.span(*(f"{math.sqrt(chdtri(replicates, p) / replicates):.2f}" for p in (0.975, 0.025)))
    return [
        f"The rms of gap (11) is {wording.listed(clauses)}.",
        f"Chance alone gives {chance} in 95% of cells, and all settings share their samples.",
    ]
