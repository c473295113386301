import html
import subprocess

from docutils.core import publish_doctree
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.cbook import is_math_text

from gapsweep.report import wording
from gapsweep.report.markup import literal, mathml, to_html, to_latex, to_rst, wrapping_mathml
from tests.report.reading import as_number, plain, tool

names = st.text("ab1 <>&\"'$\\{}_%*|`.:-[λ", min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@settings(derandomize=True, deadline=None)
@given(names)
def test_literal_text_survives_every_format(name):
    page = str(to_html(literal(name)))
    assert "<" not in page
    assert html.unescape(page) == name
    assert not is_math_text(literal(name))
    assert publish_doctree(to_rst(f"Of {literal(name)}.")).astext() == f"Of {name}."


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e30, 1e30), st.integers(2, 3))
def test_a_number_reads_as_its_rounded_value(value, digits):
    assert as_number(plain(to_html(wording.number(value, digits)))) == float(f"{value:.{digits - 1}e}")


def test_a_stored_formula_cannot_carry_html():
    page = mathml(r"\text{<img src=x>} \href{x}{y}")
    assert "<img" not in page
    assert "href" not in page


def test_a_long_formula_wraps_only_between_terms():
    parts = wrapping_mathml(r"g \le -a + b(c - d) - \sqrt{e + f}").split("<wbr>")
    assert list(map(plain, parts)) == ["g≤−a", "+b(c−d)", "−e+f"]


def test_latex_takes_any_character(tmp_path):
    lines = (to_latex(literal(chr(code))) for code in [*range(0x2400), *map(ord, "語🙂𝒟")])
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([preamble, *lines, r"\end{document}"]))
    command = [tool("pdflatex"), "-draftmode", "-interaction=nonstopmode", "all"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.decode(errors="replace")
    assert [line for line in log.splitlines() if line.startswith("!")] == []
