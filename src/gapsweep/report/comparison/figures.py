"""The gaps, complexities and bounds of several populations: against their dimension, or side by side."""

from dataclasses import replace

from gapsweep.report import wording
from gapsweep.report.analysis.results import Model
from gapsweep.report.comparison.populations import Populations
from gapsweep.report.drawing.canvas import Chart, setting_facets
from gapsweep.report.drawing.plots import GAPS_IN_N, GROWTH, WITH_DEVIATIONS, Plot
from gapsweep.report.figures.growth import HOLLOW, curve_panels

COMPLEXITIES = Plot(
    "The complexity, the deviation and their bounds",
    "",
    "size, or bound",
    ("rademacher_d", "deviation_x"),
    ("lemma4.2", "B1", "B4"),
    ("rademacher_d", "deviation_x"),
    "The bounds on the gap grow through this complexity.",
    WITH_DEVIATIONS,
)
HELD_OUT = replace(
    GROWTH,
    title="The held-out gap and the fit's quality",
    quantities=("held_out_gap", "sliced_distance"),
    claims=(),
    user_targets=("held_out_gap",),
    what_to_see="A small gap means a good generator only if its distance from the data is small too.",
)
POPULATIONS_SHOWN = 10


def gap_plot(joint: Populations) -> Plot:
    return HELD_OUT if joint.deep else GROWTH


def across(plot: Plot, x: str, joint: Populations, model: Model) -> Chart | None:
    """x is "d" or "population"."""
    if not (joint.differ_in_dimension if x == "d" else not joint.one_for_each_dimension):
        return None
    frame, series = joint.points(plot, {**joint.shown, **model.selection, **joint.held})
    if frame.value[frame.series == plot.quantities[0]].isna().all():
        return None
    if not joint.one_for_each_dimension:  # Only the bounds keep their lines, which tell them apart.
        series = {
            name: replace(style, dashes="") if style.marker else style for name, style in series.items()
        }
    panels = frame.assign(V=frame.get("V", model.selection.get("V")))
    if plot is COMPLEXITIES:  # λ plays no part in them.
        frame = frame[frame.lam == frame.lam.iloc[0]].drop(columns="lam")
        panels = panels[panels.lam == panels.lam.iloc[0]].assign(whole=0)
    layout = ("whole", "V") if plot is COMPLEXITIES else setting_facets(joint.first)
    figure = curve_panels(panels, series, x, *layout, plot.y_label)
    title = f"{plot.title} against $d$" if x == "d" else f"{plot.title}, by population"
    caption = (
        f"{title} ({model.title}, {wording.setting(joint.held)}): {plot.statistic} with 95% intervals. "
        f"{plot.what_to_see} {HOLLOW}"
    )
    return Chart(figure, frame.dropna(subset="value"), title, caption, joint.held)


def against_n(joint: Populations, model: Model) -> Chart | None:
    plot, held = HELD_OUT if joint.deep else GAPS_IN_N.suited_to([model.objective]), {"m": joint.held["m"]}
    lams = [lam for lam in joint.shown["lam"] if lam > 0] or joint.shown["lam"]
    held |= {} if "V" in model.selection else {"V": joint.shown["V"][-1]}
    frame, series = joint.points(plot, {**model.selection, **held, "lam": lams})
    frame = frame[frame.population.isin(list(joint.studies)[:POPULATIONS_SHOWN])]
    if frame.n.nunique() < 2 or frame.value[frame.series == plot.quantities[0]].isna().all():
        return None
    figure = curve_panels(frame, series, "n", "lam", "population", plot.y_label)
    title = "Each population's gaps against $n$"
    caption = (
        f"{title} ({model.title}, {wording.setting(held)}): root mean squares with 95% intervals. "
        f"{plot.what_to_see} {HOLLOW}"
    )
    return Chart(figure, frame.dropna(subset="value"), title, caption, held)
