"""Finding the class that a study names, in a file or a package, and the files that it uses."""

import importlib
import sys
import traceback
from contextlib import chdir, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from driftline.errors import InputError, choices
from driftline.store.code import files_of, own_modules
from driftline.store.digests import digest_file

EXAMPLES = "as in mine.py:Mine or sklearn.linear_model.Ridge"


class Located(NamedTuple):
    definition: str  # module:name
    root: str  # the folder to import it from, unless it is installed
    found: Any


def locate(location: object, folder: Path) -> Located:
    """Imports the class that a study names, which runs the user's module."""
    text = location if isinstance(location, str) else ""
    place, _, name = (part.strip() for part in text.rpartition(":" if ":" in text else "."))
    place = place.rstrip(": ")  # as pytest writes it
    if not place or not name.isidentifier() or name == "py":
        raise InputError(f"name a file or module and its class, {EXAMPLES}.")
    file, root = None, folder
    if place.endswith(".py"):
        file = folder / Path(place.replace("\\", "/")).expanduser()
        place, root = _module_at(file)
    if str(root) not in sys.path:
        sys.path.append(str(root))  # Last, so that no file there hides a library.
    with chdir(folder):
        module = _imported(place, root)
    if file and not (getattr(module, "__file__", None) and file.samefile(module.__file__)):
        raise InputError(f"another module is named '{place}' too. Rename {file}.")
    if not hasattr(module, name):
        known = [key for key, each in vars(module).items() if hasattr(each, "fit")]
        raise InputError(f"{place} has no '{name}'. {choices(name, known)}")
    return Located(f"{place}:{name}", str(_root_of(place) or root), getattr(module, name))


def check_unambiguous(definition: str, root: str) -> None:
    """A study's classes share one `sys.path`, so one could be given another's `utils.py`."""
    for module in own_modules(definition, root):
        files = sorted({file.resolve() for file in files_of(module, map(Path, sys.path))})
        if files[1:]:
            raise InputError(
                f"it uses '{module}', which could be {files[0]} or {files[1]}. Rename one."
            )


def files_named(setting: Any, folder: Path) -> dict[str, str]:
    """The digests of the files that a setting names, at any depth."""
    if isinstance(setting, dict | list):
        values = setting.values() if isinstance(setting, dict) else setting
        return {k: v for each in values for k, v in files_named(each, folder).items()}
    with suppress(OSError, RuntimeError):  # Most texts are no path.
        if isinstance(setting, str) and (file := folder / Path(setting).expanduser()).is_file():
            return {setting: _digest(file, file.stat().st_ctime_ns)}
    return {}


@cache
def _digest(file: Path, changed_ns: int) -> str:
    """Once, and not for each of a run's tasks."""
    return digest_file(file)


def _module_at(file: Path) -> tuple[str, Path]:
    if not file.is_file():
        raise InputError(f"{file} is no file. Give its path from the study's folder.")
    if "." in file.stem:
        raise InputError(f"Python cannot import {file.name}. Leave only one dot in its name.")
    names, root = [] if file.stem == "__init__" else [file.stem], file.parent.resolve()
    while (root / "__init__.py").is_file():
        names, root = [root.name, *names], root.parent
    return ".".join(names), root


def _root_of(module: str) -> Path | None:
    """A job starts in another folder, so it may not find the module where this process did."""
    top = sys.modules[module.partition(".")[0]]
    place = next(iter(getattr(top, "__path__", ())), getattr(top, "__file__", None))
    return Path(place).absolute().parent if place else None


def _imported(module: str, folder: Path) -> Any:
    importlib.invalidate_caches()
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if each.name == "<module>"]
        at = f", at line {own[0].lineno} of {own[0].filename}" if own else ""
        remedy = "Mend it."
        if isinstance(error, ModuleNotFoundError):
            remedy = f"Put it in {folder}, or install it: {sys.executable} -m pip install …"
        raise InputError(
            f"importing {module} failed{at}: {type(error).__name__}: {error}. {remedy}"
        ) from error
