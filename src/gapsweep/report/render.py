"""The templates: the page in HTML, and tables in LaTeX."""

import base64
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from gapsweep.report import wording
from gapsweep.report.glossary import Links
from gapsweep.report.markup import to_html, to_latex, wrapping_mathml
from gapsweep.report.tables import claims

OPTIONS: dict[str, Any] = {
    "loader": jinja2.PackageLoader("gapsweep.report"),
    "undefined": jinja2.StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
}


ABSENT: dict[str, Any] = dict.fromkeys(
    ("claims", "counterexamples", "earlier_audit", "estimates", "members", "select_command"), ()
)
"""The parts that a page may do without."""


def page(links: Links, **context: Any) -> str:
    environment = jinja2.Environment(autoescape=True, **OPTIONS)
    environment.filters |= {
        "prose": to_html,
        "linked": links,
        "formula": wrapping_mathml,
        "verdict_words": claims.verdict_words,
        "number": wording.number,
        "remarks": claims.remarks,
    }
    # Browsers need a font with a MATH table to set a radical, and many machines have none.
    font = (files("gapsweep.report") / "templates" / "stix-two-math-subset.woff").read_bytes()
    return environment.get_template("page.html").render(
        math_font=base64.b64encode(font).decode(), glossary=links.entries, **ABSENT | context
    )


@cache
def latex_environment() -> jinja2.Environment:
    """Delimiters that LaTeX does not use. Every cell passes through `prose`, which escapes it."""
    environment = jinja2.Environment("<%", "%>", "<<", ">>", "<#", "#>", **OPTIONS)
    environment.filters["prose"] = to_latex
    return environment


def latex(template: str, **context: Any) -> str:
    return latex_environment().get_template(template).render(**context)
