"""The code that a function can reach, found by reading imports and without running them.

Our own modules and the user's count by their text, and installed libraries by their version.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

PACKAGE = "driftline"
SOURCE_ROOT = Path(__file__).parents[2]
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
        elif found := _read(module, root):
            code[module], imports = found
            waiting += imports
    return {"code": dict(sorted(code.items())), "libraries": dict(sorted(libraries.items()))}


def edited_since(code: dict[str, str], root: str = "") -> list[str]:
    """The modules that no longer have these digests, and so may have been imported otherwise."""
    return [module for module, digest in code.items() if _digest(_path(module, root)) != digest]


@cache
def _read(module: str, root: str) -> tuple[str, list[str]] | None:
    """A module's digest and imports, or None if the name is not that of a module."""
    if not (path := _path(module, root)) or not path.is_file():
        return None
    parent = module.rpartition(".")[0]
    imports = [parent] if parent else []
    with suppress(SyntaxError, ValueError, ImportError):  # Importing it will say so, if it is used.
        package = module if path.name == "__init__.py" else parent
        imports += _imports(ast.parse(path.read_bytes()), package)
    return _digest(path), imports


def _path(module: str, root: str) -> Path | None:
    top, *inner = module.split(".")
    if not (place := _place(top, root)) or place.is_file():
        return None if inner else place
    stem = place.joinpath(*inner)
    file = stem.with_name(f"{stem.name}.py")
    return file if inner and file.is_file() else stem / "__init__.py"


@cache
def _place(top: str, root: str) -> Path | None:
    """The folder of a package, or the file of a module."""
    if top == PACKAGE:
        return SOURCE_ROOT / PACKAGE
    if not (spec := find_spec(top) or PathFinder.find_spec(top, [root] if root else [])):
        return None
    return Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))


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
    place = None if top == PACKAGE else _place(top, root)
    if not place or not _holds_libraries(place.parent):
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
