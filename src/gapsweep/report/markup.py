"""Prose with `$…$` mathematics, as matplotlib reads it, set for the page and for LaTeX.

Text that comes from a user goes through `literal`, after which no format can mistake it for markup.
"""

import html
import re
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree

import pandas as pd
from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape
from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)

MATHML_ATTRIBUTES = {"mathvariant", "stretchy", "fence", "form", "width", "linethickness", "accent"}
RELATIONS = ("≤", "≥", "=")
# The library's macros for other scripts need packages that a paper may not load, so those become code points.
LATEX_CHARACTERS = re.compile("[ -ňŊ-žΑ-Ωα-ω–—‘’“”†…ℓ→−∘√∞≈≠≤≥]")
LATEX_MACROS = {
    code: macro for code, macro in get_builtin_uni2latex_dict().items() if LATEX_CHARACTERS.match(chr(code))
}
LATEX_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, LATEX_MACROS)],
    replacement_latex_protection="braces-all",
    unknown_char_policy="unihex",
    unknown_char_warning=False,
)


def literal(text: object) -> str:
    """One line of prose that shows `text` as it is."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f]", " ", str(text)).split()).replace("$", r"\$")


def pieces(prose: str) -> Iterator[tuple[bool, str]]:
    """The runs of `prose`, each with whether it is mathematics."""
    for position, piece in enumerate(re.split(r"(?<!\\)\$", prose)):
        is_math = position % 2 == 1
        yield is_math, piece if is_math else piece.replace(r"\$", "$")


def math_tree(latex: str) -> ElementTree.Element:
    # latex2mathml's own serialiser leaves < unescaped and passes links through.
    root = convert_to_element(latex)
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        element.attrib = {name: value for name, value in element.items() if name in MATHML_ATTRIBUTES}
        # Where a browser's defaults differ from TeX's.
        if element.text == "|":
            element.attrib |= {"lspace": "0", "rspace": "0"}
        elif element.text == "*":
            element.text = "∗"
        elif element.text in ("ln", "log", "exp"):
            element.text += "\u2009"
        elif element.text in ("Δ", "Π"):
            element.set("mathvariant", "normal")
    return root


def serialised(element: ElementTree.Element) -> Markup:
    return Markup(ElementTree.tostring(element, encoding="unicode", short_empty_elements=False))


@cache
def mathml(latex: str) -> Markup:
    return serialised(math_tree(latex))


def wrapping_mathml(latex: str) -> Markup:
    """A formula cut before each outermost sign, since browsers break no lines within MathML."""
    runs, depth = [ElementTree.Element("math")], 0
    for element in math_tree(latex)[0]:
        if element.tag == "mo":
            depth += (element.text == "(") - (element.text == ")")
            if (
                depth == 0
                and element.text in ("+", "−")
                and len(runs[-1])
                and runs[-1][-1].text not in RELATIONS
            ):
                element.set("form", "infix")
                runs.append(ElementTree.Element("math"))
        runs[-1].append(element)
    return Markup("<wbr>").join(map(serialised, runs))


def to_html(prose: str) -> Markup:
    page = "".join(mathml(piece) if is_math else escape(piece) for is_math, piece in pieces(prose))
    # A line would otherwise break between a formula and its punctuation.
    return Markup(
        re.sub(r"<math>(?:(?!</math>).)*</math>[.,;:)]+", r'<span class="whole">\g<0></span>', page)
    )


def to_latex(prose: str) -> str:
    return "".join(f"${piece}$" if is_math else latex_text(piece) for is_math, piece in pieces(prose))


def latex_text(text: str) -> str:
    # After a row's \\, LaTeX would read [ and * as arguments; in its default fonts | is a dash.
    encoded = re.sub(r"[\[\]*]", r"{\g<0>}", LATEX_ENCODER.unicode_to_latex(text))
    return encoded.replace("|", r"{\textbar}").replace("--", "-{}-")


def to_rst(prose: str) -> str:
    """One paragraph of reStructuredText, for the captions of `snakemake --report`."""
    return "".join(
        rf"\ :math:`{piece}`\ " if is_math else re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", piece)
        for is_math, piece in pieces(prose)
    )


def to_csv(frame: pd.DataFrame) -> str:
    """Six significant digits, and no cell that a spreadsheet would run as a formula."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    text = {name: frame[name].map(inert) for name in frame.select_dtypes(exclude=["number", "bool"])}
    return frame.assign(**text).to_csv(index=False, float_format="%.6g", lineterminator="\n")
