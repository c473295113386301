"""The sentences that open the report. Each is computed from the dataset."""

from collections.abc import Sequence
from typing import NamedTuple

from gapsweep.report.claims import Claim
from gapsweep.report.findings import bounds, convergence, settings, trust
from gapsweep.report.study import Study


class Finding(NamedTuple):
    key: str
    topic: str
    section: str
    """The part of the page that shows the evidence."""
    sentences: list[str]
    """The first gives the answer, and the rest qualify it."""


def findings(study: Study, claims: Sequence[Claim]) -> list[Finding]:
    candidates = [
        ("rate-n", "Rate in $n$", "convergence", convergence.rate_in_n(study)),
        ("rate-m", "Rate in $m$", "convergence", convergence.rate_in_m(study)),
        ("size", "Size of the gap", "convergence", convergence.size(study)),
        ("user", "Your bounds", "claims", bounds.users(claims)),
        ("paper", "The paper's claims", "claims", bounds.paper(claims)),
        ("ours", "Corrected bounds", "claims", bounds.corrected(claims)),
        ("looseness", "Looseness", "slack", bounds.looseness(study, claims)),
        ("effects", "Settings", "effects", settings.effects(study)),
        ("collapse", "Collapse", "effects", settings.collapse(study)),
        ("trust", "Trust", "solver", trust.trust(study)),
    ]
    return [Finding(*candidate) for candidate in candidates if candidate[-1]]
