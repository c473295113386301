"""Figures as Markdown, and their places in docs/performance.md."""

import re
from collections.abc import Iterable, Sequence

Sections = dict[str, str]
"""Markdown, by the name of its place: between <!-- name --> and <!-- /name -->."""


def rewritten(page: str, sections: Sections) -> str:
    for name, text in sections.items():
        before, _, after = re.split(f"<!-- /?{name} -->", page)
        page = f"{before}<!-- {name} -->\n\n{text}\n\n<!-- /{name} -->{after}"
    return page


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    return f"{number(seconds)} s" if seconds >= 1 else f"{number(1000 * seconds)} ms"


def ratios(*rows: tuple[str, float]) -> str:
    return table(("Ratio", "Measured"), [(what, number(value)) for what, value in rows])


def paragraphs(*parts: str) -> str:
    return "\n\n".join(parts)
