"""The words, symbols and labels of the page, each with its definition, and links to those from its prose."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup

from gapsweep.report.analysis.claims import JudgedClaim
from gapsweep.report.markup import mathml, to_html


class Entry(NamedTuple):
    key: str
    term: str
    meaning: str
    mentions: Sequence[str] = ()
    """Words, or formulas between dollar signs."""


def entries(deep: bool) -> list[Entry]:
    """For deep networks, a term of their own replaces the usual one, and a bare key keeps it."""
    usual, own = (
        tomllib.loads((files("gapsweep.report") / f"templates/{name}.toml").read_text("utf-8"))
        for name in ("glossary", "glossary-deep")
    )
    return [Entry(key, **(entry or usual[key])) for key, entry in (own if deep else usual).items()]


LABEL = re.compile(r"\[[A-Z]\d+\]|\(\d+\)$")


class Links:
    """Sets prose for the page, with the first mention of each term linked to its definition."""

    def __init__(self, claims: Sequence[JudgedClaim], deep: bool) -> None:
        self.entries = entries(deep)
        mentions = {
            mention: f"term-{entry.key}"
            for entry in self.entries
            for mention in entry.mentions or [entry.term]
        }
        for number, claim in reversed(list(enumerate(claims))):
            if claim.source in ("paper", "ours") and (label := LABEL.search(claim.title)):
                mentions[label[0]] = f"claim-{number}"
        self.targets = {
            str(mathml(words[1:-1]) if words[0] == "$" else words): to for words, to in mentions.items()
        }
        words = "|".join(re.escape(words) for words in self.targets if not words.startswith("<"))
        self.pattern = re.compile(rf"<math>.*?</math>|<[^>]*>|(?<![\w/])(?:{words})(?![\w/])")

    def __call__(self, prose: str) -> Markup:
        seen = set()

        def linked(match: re.Match[str]) -> str:
            if (target := self.targets.get(match[0])) is None or match[0] in seen:
                return match[0]
            seen.add(match[0])
            return f'<a class="term" href="#{target}">{match[0]}</a>'

        return Markup(self.pattern.sub(linked, to_html(prose)))
