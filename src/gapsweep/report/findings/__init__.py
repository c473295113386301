"""The findings that open each section of the report. Each is computed from the dataset."""

from collections.abc import Sequence
from typing import NamedTuple

from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.analysis.results import Results
from gapsweep.report.findings import bounds, convergence, generators, objectives, settings, training, trust


class Finding(NamedTuple):
    key: str
    topic: str
    section: str
    """The part of the page that shows the evidence."""
    sentences: list[str]
    """The first gives the answer, and the rest qualify it."""


def findings(study: Results, claims: Sequence[JudgedClaim]) -> list[Finding]:
    lead = study.of_lead
    scope = "" if study.only_linear else f", for {study.lead.label}"
    candidates = [
        ("rate-n", f"Rate in $n${scope}", "convergence", convergence.rate_in_n(lead)),
        ("rate-m", f"Rate in $m${scope}", "convergence", convergence.rate_in_m(lead)),
        ("size", f"Size of the gap{scope}", "convergence", convergence.size(lead)),
        ("objectives", "Objectives", "objectives", objectives.carry_over(study, claims)),
        ("codes", "Codes", "codes", generators.codes(study)),
        ("training", "Alternating Adam", "training", training.alternating(study)),
        ("images", "Images", "generated", generators.images(study)),
        ("resemblance", "Resemblance", "generated", generators.resemblance(study)),
        ("user", "Your bounds", "claims", bounds.users(claims)),
        ("paper", "The paper's claims", "claims", bounds.paper(study, claims)),
        ("ours", "Corrected bounds", "claims", bounds.corrected(claims)),
        ("looseness", "Looseness", "slack", bounds.looseness(lead, claims)),
        ("effects", f"Settings{scope}", "effects", settings.effects(lead)),
        ("collapse", "Collapse", "effects", settings.collapse(study)),
        ("trust", "Precision", "solver", trust.trust(study)),
    ]
    return [Finding(*candidate) for candidate in candidates if candidate[-1]]
