"""Finding the class that a study names, in a file or a package."""

import importlib
import sys
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from driftline.errors import InputError, choices

EXAMPLES = "as in mine.py:Mine or sklearn.linear_model.Ridge"


class Located(NamedTuple):
    definition: str  # module:name
    root: str  # the folder to import it from, unless it is installed
    found: Any


def locate(location: object, folder: Path) -> Located:
    """This runs the user's module."""
    text = location if isinstance(location, str) else ""
    place, _, name = (part.strip() for part in text.rpartition(":" if ":" in text else "."))
    place = place.rstrip(": ")  # as pytest writes it
    if not place or not name.isidentifier() or name == "py":
        raise InputError(f"name a file or module and its class, {EXAMPLES}.")
    file = None
    if place.endswith(".py"):
        file = folder / Path(place.replace("\\", "/")).expanduser()
        place, folder = _module_at(file)
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # Last, so that no file there hides a library.
    module = _imported(place, folder)
    if file and not (getattr(module, "__file__", None) and file.samefile(module.__file__)):
        raise InputError(f"another module is named '{place}' too. Rename {file}.")
    if not hasattr(module, name):
        known = [key for key, each in vars(module).items() if hasattr(each, "fit")]
        raise InputError(f"{place} has no '{name}'. {choices(name, known)}")
    return Located(f"{place}:{name}", str(_root_of(place) or folder), getattr(module, name))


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
