import re
import subprocess
import sys

import pytest

from benchmarks.harness import ROOT, python
from benchmarks.page import duration, rewritten

PAGE = (ROOT / "docs/performance.md").read_text()


def test_rewriting_a_section_leaves_the_rest_of_the_page():
    once = rewritten(PAGE, {"scale": r"| \1 |"})
    assert "<!-- scale -->\n\n| \\1 |\n\n<!-- /scale -->" in once
    old = re.search("<!-- scale -->\n\n(.*)\n\n<!-- /scale -->", PAGE, re.DOTALL)[1]
    assert rewritten(once, {"scale": old}) == PAGE


def test_durations_keep_three_digits():
    assert list(map(duration, (0.00012, 0.5, 1234))) == ["0.120 ms", "500 ms", "1,234 s"]


def test_cpu_time_includes_that_of_grandchildren():
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    assert (
        python("-c", f"import subprocess, sys; subprocess.run([sys.executable, '-c', {spin!r}])").cpu_seconds
        > 0.3
    )


@pytest.mark.slow
def test_rademacher_s_suprema_are_never_below_its_peer_s():
    command = [sys.executable, "-m", "benchmarks", "--quick", "rademacher"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert "| Share of draws with a lower supremum | 0.00 |" in printed
