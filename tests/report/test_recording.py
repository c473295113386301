"""A recorded figure looks as it would if matplotlib drew it directly."""

import subprocess

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.ndimage import minimum_filter

from gapsweep.report.figures.canvas import themed
from gapsweep.report.figures.export import as_pdf
from gapsweep.report.figures.recording import recorded
from tests.audit.synthetic import audited
from tests.report.reading import chart, tool
from tests.report.studies import coded_study


def pixels(pdf: bytes, folder) -> np.ndarray:
    command = [tool("pdftoppm"), "-r", "72", "-png", "-singlefile", "-", folder / "page"]
    subprocess.run(command, input=pdf, check=True)
    return imread(folder / "page.png")


@pytest.mark.parametrize("stem", ["gap-n-tanh", "map-tanh", "images-sigmoid-infogan"])
def test_replay_gives_the_same_picture(dataset, tmp_path, stem):
    figure = chart(audited(coded_study(12, [2, 2, 3])) if stem.startswith("images") else dataset, stem).figure
    with themed():
        replayed, direct = (pixels(as_pdf(drawn), tmp_path) for drawn in (recorded(figure), figure))
    assert (direct < 0.9).mean() > 0.02
    # The two measure lettering up to a point apart, so ink may move by a pixel.
    for one, other in ((replayed, direct), (direct, replayed)):
        assert (one < minimum_filter(other, (3, 3, 1)) - 0.3).mean() < 1e-4
