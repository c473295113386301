import pytest

from gapsweep.audit.formulas.expressions import parse
from gapsweep.audit.formulas.typeset import typeset


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("n - (m - V)", r"n - \left(m - V\right)"),
        ("n + -2 * V", r"n - 2\,V"),
        ("-2 * V * m", r"-2\,V\,m"),
        ("(n - 2) * V", r"\left(n - 2\right)\,V"),
        ("V * -n", r"V\,\left(-n\right)"),
        ("-(n + m)", r"-\left(n + m\right)"),
        ("(-n)**2", r"{\left(-n\right)}^{2}"),
        ("(n / m)**V**2", r"{\left(\frac{n}{m}\right)}^{{V}^{2}}"),
        ("2 * 3**n", r"2\cdot {3}^{n}"),
        ("2 * (1 / 3)", r"2\cdot \frac{1}{3}"),
        ("1e-7 * abs(lam)", r"1\cdot10^{-7}\,\left|\lambda\right|"),
        ("log(n)**2", r"{\left(\ln\left(n\right)\right)}^{2}"),
        ("log_card_d * n", r"\ln|\mathcal{D}|\,n"),
        ("max(1, sqrt(n))", r"\max\left(1, \sqrt{n}\right)"),
    ],
)
def test_the_typeset_formula_means_what_was_typed(formula, latex):
    assert typeset(parse(formula)) == latex
