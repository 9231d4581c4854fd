"""The files that a user's code opens, or imports, as it runs. No key can know them beforehand.

They are written into the result's record, and the result counts as stored while they are unchanged.
"""

import ast
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from driftline.store.code import CODE_ROOT, PACKAGE
from driftline.store.digests import Digests

SYSTEM = ("/dev", "/etc", "/proc", "/sys", "/usr", sys.prefix, sys.base_prefix)

# For the whole process, since code may keep what it has read for a later task.
_read: set[Path] = set()
_ignored: set[Path] = set()  # Keys cover these, or the code wrote them itself.
_watching: list[bool] = []


@contextmanager
def watched() -> Iterator[None]:
    _listen()
    before = set(sys.modules)
    _watching.append(True)
    try:
        yield
    finally:
        _watching.pop()
        # A module may have been loaded from its bytecode, with its code never opened.
        files = (
            getattr(sys.modules[name], "__file__", None) for name in sys.modules.keys() - before
        )
        _read.update(Path(file).absolute() for file in files if isinstance(file, str))


def set_aside(keyed: set[Path]) -> None:
    """Or an edit to one class would rerun every other that shared its job."""
    _ignored.update(keyed)


def note_named_in(modules: set[Path]) -> None:
    """Compiled code, as in h5py, opens files unseen. So those that a module's text names count."""
    for module in modules:
        if module.suffix != ".py" or module.is_relative_to(CODE_ROOT / PACKAGE):
            continue
        with suppress(SyntaxError, ValueError):
            nodes = ast.walk(ast.parse(module.read_bytes()))
            texts = {n.value for n in nodes if isinstance(n, ast.Constant)}
            named = (at / t for t in texts if isinstance(t, str) for at in (Path(), module.parent))
            _read.update(each.absolute() for each in named if os.path.isfile(each))  # noqa: PTH113


def digests_of_opened(folder: Path, store: Path, digests: Digests) -> dict[str, str]:
    """By their paths, from `folder` if they are in it."""
    skipped = [*map(Path, SYSTEM), CODE_ROOT / PACKAGE, store.absolute()]
    skipped = [each for each in skipped if not folder.is_relative_to(each)]
    return {
        str(path.relative_to(folder) if path.is_relative_to(folder) else path): digests.of(path)
        for path in sorted(_read - _ignored)
        if not any(map(path.is_relative_to, skipped))
        and {"__pycache__", "site-packages", "dist-packages"}.isdisjoint(path.parts)
        and path.is_file()
    }


def any_changed(opened: Mapping[str, str], folder: Path, digests: Digests) -> bool:
    return any(
        not (folder / name).is_file() or digests.of(folder / name) != digest
        for name, digest in opened.items()
    )


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is only ever one."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            name, _, flags = arguments
            only_reads = flags & os.O_ACCMODE == os.O_RDONLY
            (_read if only_reads else _ignored).add(Path(os.fsdecode(name)).absolute())

    sys.addaudithook(hook)
