import contextlib
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.audit.formulas.checking import check_formula
from gapsweep.audit.options import Constants, UserBound
from tests.audit.synthetic import audited, collapsed_study


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1 + V^2", "uses ^: write ** for a power"),
        ("2 * 9**9**9", "'9**9**9' at character 5"),
        ("9" * 400, "is too large"),
        ("n + sqrt(-1)", "'sqrt(-1)' at character 5"),
        ("V / 0 + 1 / 0", "'1 / 0' at character 9"),
        ("V / sqrt(N)", "'N' at character 10 is an unknown name: did you mean n?"),
        ("V * λ", "did you mean lam?"),
        ("lambda / n", "write lam for λ"),
        ("2n", "write every product with *"),
        ("V(1 + n)", "write V * (...)"),
        ("sqroot(n)", "did you mean sqrt?"),
        ("sqrt(n, m)", "takes one argument"),
        ("min(n)", "takes two or more arguments"),
        ("sqrt", "is a function"),
        ("gap_n <= 1 / n", "write only the bound"),
        ("n.real", "is not allowed"),
        ("'n' * 9", "is not allowed"),
        ("n // 2", "is not allowed"),
        ("1 / n # mine", "starts a comment"),
        ("  ", "is empty"),
        ("-" * 900 + "n", "nests more than"),
        ("n + " * 400 + "n", "the limit is 1000"),
    ],
)
def test_a_mistake_is_named_with_its_spot(formula, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        check_formula(formula)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"nV19.e()*/+-^,[]<=: λ²\0\n", "**", "sqrt(", "min(", " if ", "1e999"])).map(
        "".join
    )
)
def test_any_text_is_accepted_or_refused_with_a_value_error(text):
    with contextlib.suppress(ValueError):
        assert check_formula(text) is None


def test_a_formula_may_span_lines_and_overflow_on_the_grid():
    ds = audited(
        collapsed_study(replicates=2),
        lines=UserBound("gap_n", " 1 /\n n\n"),
        tower=UserBound("gap_n", "n**n**n"),
    )
    assert (ds.bound.sel(claim="lines") == 1 / ds.n).all()
    assert (ds.verdict.sel(claim="tower") == "vacuous").all()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Constants(C=-1), "C is -1"),
        (lambda: Constants(card_d=0.5), "card_d is 0.5"),
        (lambda: Constants(card_g="many"), "vertices or float32"),
        (lambda: UserBound("gap_n", "1", level=95), "such as 0.95"),
        (lambda: UserBound("gap_n", "1", side="above"), "upper, lower, both"),
        (lambda: audited(collapsed_study(), eq12=UserBound("gap_n", "1")), "built-in claim"),
        (lambda: audited(collapsed_study(), mine=UserBound("gap", "1")), "use one of gap_nm, gap_n"),
    ],
)
def test_a_bad_option_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_checking_a_bound_imports_nothing_heavy():
    script = (
        "import sys, gapsweep.audit.inventory; print({'torch', 'xarray', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
