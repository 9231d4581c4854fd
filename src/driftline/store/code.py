"""The code that a function can reach, found by reading imports and without running them.

Our own modules and the user's count by their text, and installed libraries by their version.
"""

import ast
import hashlib
import importlib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

PACKAGE = "driftline"
CODE_ROOT = Path(__file__).parents[2]
# Libraries installed under another name. Asking importlib would slow each plan by half a second.
DISTRIBUTIONS = {"sklearn": "scikit-learn"}


@cache
def reachable(*functions: str, root: str = "") -> dict[str, dict[str, str]]:
    """Digests of modules, and versions of libraries, behind `module:name` strings.

    `root` is a further folder that the user's modules may be in.
    """
    code: dict[str, str] = {}
    libraries = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    waiting = [function.partition(":")[0] for function in functions]
    while waiting:
        module = waiting.pop()
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names or module in code:
            continue
        if version := _version(top, root):
            libraries[top] = version
        elif path := _path(module, root):
            code[module], imports = _read(module, path)
            waiting += imports
    return {"code": dict(sorted(code.items())), "libraries": dict(sorted(libraries.items()))}


def import_own(*functions: str, root: str) -> None:
    """Comes before their key is taken, since a user's module may add folders to `sys.path`."""
    if root not in sys.path:
        sys.path.append(root)
    if not (modules := [m for f in functions if (m := f.partition(":")[0]) not in sys.modules]):
        return
    reachable(*functions, root=root)  # Read first, so that an edit during the import is noticed.
    for module in modules:
        importlib.import_module(module)
    for search in reachable, _version, _path, _places:
        search.cache_clear()


def own_modules(function: str, root: str) -> list[str]:
    code = reachable(function, root=root)["code"]
    return [module for module in code if module.partition(".")[0] != PACKAGE]


def files_behind(code: Iterable[str], root: str) -> set[Path]:
    return {path for module in code if (path := _path(module, root))}


def edited_since(code: dict[str, str], root: str = "") -> list[str]:
    """The modules that no longer have these digests, and so may have been imported otherwise."""
    return [module for module, digest in code.items() if _digest(_path(module, root)) != digest]


def files_of(module: str, folders: Iterable[Path]) -> list[Path]:
    """Every file that could be imported under this name."""
    stems = [folder.joinpath(*module.split(".")) for folder in folders]
    files = (f for s in stems for f in (s / "__init__.py", s.with_name(f"{s.name}.py")))
    return [file for file in files if file.is_file()]


@cache
def _read(module: str, path: Path) -> tuple[str, list[str]]:
    """A module's digest and imports."""
    parent = module.rpartition(".")[0]
    imports = [parent] if parent else []
    with suppress(SyntaxError, ValueError, ImportError):  # Importing it will say so, if it is used.
        package = module if path.name == "__init__.py" else parent
        imports += _imports(ast.parse(path.read_bytes()), package)
    return _digest(path), imports


@cache
def _path(module: str, root: str) -> Path | None:
    """None, if the name is not that of a module."""
    top = module.partition(".")[0]
    places = _places(top, root)
    if places and places[0].is_file():
        return places[0] if module == top else None
    inner = module.partition(".")[2] or "__init__"
    return next(iter(files_of(inner, places)), None)


@cache
def _places(top: str, root: str) -> list[Path]:
    """The folders of a package, or the file of a module."""
    if top == PACKAGE:
        return [CODE_ROOT / PACKAGE]
    spec = None
    with suppress(ValueError):  # A notebook's own module has none.
        spec = find_spec(top) or PathFinder.find_spec(top, [root] if root else [])
    if not spec:
        return []
    return [*map(Path, spec.submodule_search_locations or [spec.origin or ""])]


def _digest(path: Path | None) -> str:
    """A template of the same stem is part of the module."""
    files = [file for file in (path, path.with_suffix(".html")) if file.is_file()] if path else []
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (module := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif not isinstance(node, ast.expr):  # Most nodes are, and none of those holds an import.
            yield from _imports(node, package)


@cache
def _version(top: str, root: str) -> str:
    """Nothing, for code that can change under one version: that from a folder or a repository."""
    places = [] if top == PACKAGE else _places(top, root)
    if not places or not _holds_libraries(places[0].parent):
        return ""
    found = [*metadata.distributions(name=DISTRIBUTIONS.get(top, top))] or [
        metadata.distribution(name) for name in _providers().get(top, ())
    ]
    if not found:
        return ""
    origin = json.loads(found[0].read_text("direct_url.json") or "{}")
    by_conda = "conda" in (found[0].read_text("INSTALLER") or "")  # It builds all from folders.
    return "" if origin.keys() & {"dir_info", "vcs_info"} and not by_conda else found[0].version


@cache
def _holds_libraries(folder: Path) -> bool:
    return folder.name.endswith("-packages") or any(folder.glob("*.dist-info"))


_providers = cache(metadata.packages_distributions)
