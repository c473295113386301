"""Finding a user's own activation, objective or sampler, named `module:attribute`. Needs no torch."""

import importlib
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from gapsweep.errors import InputError

IDENTIFIER = r"[^\W\d]\w*"
folders: list[str] = []
"""Where modules are looked for, besides among the installed ones."""


def is_plugin(name: str) -> bool:
    return ":" in name


def plugin_name(name: str) -> str:
    """Check the spelling. This imports nothing."""
    name = name.strip()
    if ".py:" in name or not re.fullmatch(rf"{IDENTIFIER}(\.{IDENTIFIER})*:{IDENTIFIER}", name):
        raise InputError("write module:attribute, such as mine:bump for `bump` in the file mine.py")
    return name


def search_beside(config_folder: Path) -> None:
    folders[:] = dict.fromkeys(str(place.resolve()) for place in (config_folder, Path()))


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one message, with the line of theirs that raised it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except (Exception, SystemExit) as error:
        module = name.partition(":")[0].rpartition(".")[2]
        frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).stem == module]
        place = f" (line {frames[-1].lineno} of {module}.py)" if frames else ""
        raise InputError(f"{name}: {type(error).__name__}: {error}{place}") from None


def load(name: str) -> Any:
    module_name, attribute = plugin_name(name).split(":")
    top = module_name.partition(".")[0]
    if not folders:
        search_beside(Path())
    # Last on the path, so that a user's random.py never shadows Python's.
    sys.path += [folder for folder in folders if folder not in sys.path]
    importlib.invalidate_caches()
    with blamed_on(name):
        try:
            with without_bytecode():
                module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            if error.name != top:
                raise
            raise InputError(
                f"there is no {top}.py beside the config or in the working folder, "
                "and no such module is installed"
            ) from None
        check_unambiguous(top)
        if not hasattr(module, attribute):
            raise InputError(f"the module {module_name} defines no {attribute}")
        return getattr(module, attribute)


@contextmanager
def without_bytecode() -> Iterator[None]:
    """Python would trust its cached copy after an edit that keeps a file's size and its time in seconds."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = before


def check_unambiguous(module: str) -> None:
    imported = getattr(sys.modules[module], "__file__", None)
    for folder in folders:
        spec = PathFinder.find_spec(module, [folder])
        if spec and spec.origin and not (imported and Path(spec.origin).samefile(imported)):
            raise InputError(
                f"{spec.origin} has the same name as {imported or 'a part of Python'}; rename it"
            )
