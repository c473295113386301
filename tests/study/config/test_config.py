import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapsweep.errors import InputError
from gapsweep.study.config.models import Config
from gapsweep.study.config.reading import load_config
from gapsweep.study.config.reference import generated
from gapsweep.study.study import Study, load_study

ROOT = Path(__file__).parents[3]
CLEAN = "seed: 3\ngrid:\n  activation: [ramp]\n  V: [2]\n  lam: [0.1, 1]\n  n: [1000]\n"


def load(folder, text, name="my.yaml"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_study([Path(name)])[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("1000", "1e3").replace("0.1", "1e-1"),
        CLEAN.replace("[1000]", "1_000").replace("[ramp]", "RAMP").replace("[2]", '"2"'),
        CLEAN.replace("lam", "lambda").replace("V:", "v:").replace("grid", "Grid"),
        CLEAN.replace("0.1, 1", "1.0, .1, 1"),
        CLEAN + "bounds:\nname:\n",
        "---\n" + CLEAN.replace("\n", "  \r\n"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
    ],
)
def test_other_spellings_give_the_same_study(folder, text):
    assert load(folder, text) == load(folder, CLEAN)


def test_an_axis_left_out_takes_one_value_and_the_name_is_the_stem(folder):
    study = load(folder, "data: {dataset: wine}", "my study (2).yaml")
    assert (study.config.name, study.noise_dim, study.data.dim, study.config.fits) == (
        "my-study-2",
        4,
        13,
        32,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "one set of `key: value` lines"),
        ("grid:\n\tn: 1", "line 2 is not valid YAML"),
        ("seed: 1\ngrid: {n: 4}\nseed: 2", "line 3: duplicate key 'seed'"),
        ("grid: {lam: 1, lambda: 2}", "'lam' and 'lambda' are the same key"),
        ("grid: {V: [1, 0]}", "grid.V: 0: use a value that is greater than 0"),
        ("grid: {V: true}", "grid.V: 'true': write a number"),
        ("grid: {lam: .nan}", "grid.lam: '.nan'"),
        ("grid: {n: 1.5}", "grid.n: 1.5"),
        ("grid: {n: []}", "grid.n: []"),
        ("grid:\n  n: 64, 128", "a list such as [1, 2]"),
        ("grid:\n  n: [1,000]", "grid.n: 0"),
        ("grid: {n: 1e9}", "less than or equal to 100000000"),
        ("grid: {activation: gelu}", "use one of sigmoid, tanh, ramp, sine, step"),
        ("grid: {activation: relu}", "relu is for deep networks; add `networks: mlp`"),
        ("grid: {depth: 3}", "depth is for deep networks"),
        ("grid: {width: 65}", "a width above 64 is for deep networks"),
        ("{networks: mlp, grid: {width: 1025}}", "less than or equal to 1024"),
        ("{networks: mlp, grid: {activation: step}}", "deep networks take relu, leaky_relu"),
        ("{networks: mlp, effort: 2}", "`effort` is for two-layer networks"),
        ("networks: resnet", "networks: 'resnet': use a value that is 'two_layer', 'mlp' or 'conv'"),
        ("networks: {generator: 'a:b'}", "networks.discriminator is missing"),
        ("{networks: {generator: 'a:b', discriminator: 'a:c'}, grid: {depth: 3}}", "remove those axes"),
        ("training: {steps: 5}", "`training` is for deep networks"),
        ("bounds: {b: {target: held_out_gap, formula: '1'}}", "which two-layer networks do not have"),
        ("{networks: mlp, bounds: {b: {target: gap_n, formula: L1}}}", "uses L1, which deep networks do not"),
        ("{data: {dataset: iris}, populations: {a: {dataset: wine}}}", "takes the place of `data`"),
        ("populations: {../a: {dataset: wine}}", "it names a folder"),
        ("populations: {a: {dataset: wine}, A: {dataset: iris}}", "differ only in letter case"),
        ("data: {distribution: coin, dim: 17}", "a dim of at most 16"),
        ("grid: {objective: wasserstein}", "use one of linear, vanilla, infogan"),
        ("grid: {objective: 'mine.py:loss'}", "write module:attribute"),
        ("grid: {activation: 'step/mine:bump'}", "choose another discriminator"),
        ("codes: {categorical: 1}", "codes.categorical: 1: a code with one class"),
        ("trainer: adam", "'accurate' or 'alternating'"),
        ("alternating: {steps: 10}", "add `trainer: alternating`"),
        ("steps: 100", "it belongs under `training:` or `alternating:`"),
        ("data: {dataset: digits, shape: [7, 8]}", "shape [7, 8] has 56 values, but 64 columns"),
        ("data: {dataset: digits, shape: 64}", "write [height, width]"),
        ("replicate: 3", "replicate: 3: unknown key; did you mean replicates?"),
        ("n: [64]", "it belongs under `grid:`"),
        ("grid: [1]", "grid: [1]: write `key: value` lines"),
        ("name: ../x", "name: '../x': it names a folder"),
        ("name: a b; c", "name: 'a b; c': it names a folder"),
        ("delta: 5%", "delta: '5%': write a number"),
        ("data: my.csv", "{file: my.csv}"),
        ("data: {file: my.csv}", "data: my.csv: there is no such file"),
        ("data: {file: my.csv, dataset: iris}", "`file` does not go with `dataset`"),
        ("data: {distribution: mixture}", "a mixture needs components"),
        ("data: {a: [1, 2], dim: 3}", "one number each, or 3"),
        ("constants: {card_d: many}", "constants.card_d: 'many': use a number that is 1 or more"),
        ("bounds: {b: {target: gap_n}}", "bounds.b.formula is missing"),
        ("bounds: {b: {target: gap, formula: V}}", "bounds.b.target: 'gap': use one of"),
        ("bounds: {b: {target: gap_n, formula: V^2}}", "bounds.b.formula: 'V^2'"),
        ("bounds: {B1: {target: gap_n, formula: V}}", "B1"),
        (
            f"replicates: 1e5\ngrid: {{n: {list(range(1, 99))}}}",
            "19,600,000 fits and the limit is 10,000,000",
        ),
        ("data: {dim: 100}\ngrid: {n: 1e8}", "grid.n: 100000000: in 100 dimensions"),
        pytest.param("#" * 10**6 + "\nseed: 1", "too large to be a config", id="large"),
    ],
)
def test_a_mistake_is_named(folder, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(folder, text)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
keys = st.sampled_from(
    [*Config.model_fields, "n", "V", "lam", "a", "dim", "C", "card_d", "target", "formula"]
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)
)


@settings(max_examples=200)
@given(st.dictionaries(keys, values, max_size=3))
def test_any_mapping_is_refused_with_a_message_or_round_trips(overrides):
    try:
        config = load_config([ROOT / "config/config.yaml"], overrides)
    except InputError:
        return
    assert Config.model_validate_json(config.as_json()).as_json() == config.as_json()


@pytest.mark.parametrize(
    "path",
    [*sorted(ROOT.glob("config/*.yaml")), ROOT / "src/gapsweep/study/config/template.yaml"],
    ids=lambda p: p.name,
)
def test_shipped_configs_are_valid(path, folder):
    np.save("fashion.npy", np.arange(3 * 28 * 28).reshape(3, 28, 28))
    study, _ = load_study([path])
    assert Study.from_json(study.as_json()).as_json() == study.as_json()


def test_the_reference_matches_the_models():
    for path, text in generated().items():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "run `make docs`"


def test_text_keeps_its_spelling(folder):
    path = folder / "my.yaml"
    path.write_text("name: 007\nseed: 010\ndata: {file: t.csv, columns: [1.10, true, 2020-01-01]}")
    config = load_config([path])
    assert (config.name, config.seed, config.data.columns) == ("007", 10, ["1.10", "true", "2020-01-01"])


@pytest.mark.parametrize("line", ["a{0}: &a{0} {{<<: [*a{1}, *a{1}]}}", "a{0}: &a{0} [*a{1}, *a{1}]"])
def test_aliases_that_multiply_are_refused(folder, line):
    path = folder / "my.yaml"
    path.write_text("\n".join(["a0: &a0 {x: 1}", *(line.format(i, i - 1) for i in range(1, 21))]))
    with pytest.raises(InputError, match="aliases expand"):
        load_config([path])
