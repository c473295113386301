"""A figure as a PDF, and as an image small enough to embed by the dozen. Both are the same on every run."""

import io
import re
from urllib.parse import quote

from matplotlib.figure import Figure


def as_pdf(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="pdf", metadata={"CreationDate": None, "Creator": "gapsweep"})
    return buffer.getvalue()


def as_image_url(figure: Figure) -> str:
    """An SVG whose lettering is outlines, so that it needs no font and holds none of a user's text."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = compacted(buffer.getvalue()).replace('"', "'")
    return "data:image/svg+xml," + quote(svg, safe=" '=:;/,()")


def compacted(svg: str) -> str:
    """The same drawing in half the bytes: short names, each style once, and no invisible digits."""
    svg = re.sub(r"\s+", " ", svg[svg.index("<svg") :])
    svg = re.sub(r'<!--.*?-->|(?<=<g) id="[^"]*"|(?<= )xlink:', "", svg)
    svg = re.sub(r"(?<=[1-9]\.\d\d)\d+|(?<=\d\d\.\d\d)\d+", "", re.sub(r"> +<", "><", svg))
    svg = re.sub(r' d="[^"]*"', lambda path: re.sub(r" ?([MLQCz]) ?", r"\1", path[0]), svg)
    names: dict[str, str] = {}
    styles: dict[str, str] = {}
    svg = re.sub(
        r'( id="|href="#|url\(#)([^")]*)',
        lambda use: use[1] + names.setdefault(use[2], f"i{len(names)}"),
        svg,
    )
    svg = re.sub(
        r' style="([^"]*)', lambda use: ' class="' + styles.setdefault(use[1], f"s{len(styles)}"), svg
    )
    return svg.replace(
        "</style>", "".join(f".{name}{{{style}}}" for style, name in styles.items()) + "</style>"
    )
