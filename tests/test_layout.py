"""The source stays easy to find one's way in, and the docs point at files that exist."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src/gapsweep"


def test_no_folder_holds_more_than_fourteen_modules():
    sizes = Counter(path.parent for path in SOURCE.rglob("*.py") if path.name != "__init__.py")
    assert max(sizes.values()) <= 14, sizes.most_common(1)


def test_every_source_file_that_the_docs_name_exists():
    pages = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    named = set(re.findall(r"[\w/]+/\w+\.py\b", pages))
    assert len(named) > 10
    assert not [name for name in named if not ((SOURCE / name).exists() or (ROOT / name).exists())]


def test_no_imports_form_a_circle():
    graph = grimp.build_graph("gapsweep", exclude_type_checking_imports=True, cache_dir=None)
    TopologicalSorter(
        {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    ).prepare()
