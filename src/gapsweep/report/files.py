"""A report's files in its folder, where the user's own may lie too. Imports nothing heavy."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from gapsweep.files import write_together

PAGE = "index.html"
MEMBERS = "populations"
"""The folder of each population's own report, beneath a comparison."""
FORMATS = {"figures": ("pdf", "csv", "rst"), "tables": ("tex", "csv")}
ALL_TABLES, VERDICTS, CONFIG = "tables/all.tex", "tables/verdicts.csv", "study-config.yaml"


def page_text(folder: Path) -> str:
    return (folder / PAGE).read_text("utf-8", "replace") if (folder / PAGE).is_file() else ""


def report_files(folder: Path) -> list[Path]:
    """The page and those of the files that it names which exist."""
    page = page_text(folder)
    links = re.findall(r'href="(figures|tables)/([\w.-]+)\.csv"', page)
    names = {f"{kind}/{stem}.{suffix}" for kind, stem in links for suffix in FORMATS[kind]}
    names |= {PAGE, *(name for name in (ALL_TABLES, CONFIG) if f'href="{name}"' in page)}
    paths = (folder / name for name in sorted(names))
    members = dict.fromkeys(re.findall(rf'href="{MEMBERS}/(\w[\w.-]*)/{PAGE}"', page))
    below = [path for name in members for path in report_files(folder / MEMBERS / name)]
    return [path for path in paths if path.is_file()] + below


def is_of_another_study(folder: Path, store_keys: Sequence[str]) -> bool:
    """Whether the folder has a page that does not come from these data, seed and numerics."""
    page = page_text(folder)
    named = re.search('<meta name="store-key" content="([^"]*)">', page)
    return bool(page) and not (named and set(named[1].split(" ")) <= set(store_keys))


def publish(folder: Path, page: str, files: Mapping[str, bytes | str]) -> Path:
    """Replace the folder's report with this one. Until every new file is whole, the old ones stay."""
    contents = {folder / name: content for name, content in (*files.items(), (PAGE, page))}
    write_together(contents, [path for path in report_files(folder) if path not in contents])
    return folder / PAGE
