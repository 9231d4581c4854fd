"""Reading a study file."""

import json
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from driftline.config.locate import BUILT_IN
from driftline.config.schema import Collection, Datasets, Study
from driftline.config.validation import parse
from driftline.config.yaml_text import load_yaml
from driftline.errors import InputError, about
from driftline.names import named

NOTHING = ("", "~", "null")
HOLD_USERS_NAMES = (
    *("targets", "trials", "annotations", "dates"),
    *("variants", "datasets", "ensembles"),
)
CLEARED: dict[str, Any] = {"tune": None, "reference": "", "showcase": [], "ensembles": {}}
MERGED = ("data", "protocol", "settings")
TAKE_WORDS = (
    *("methods", "source", "access", "kind", "match", "group", "device"),
    *("subject", "task", "split", "version", "phases", "shots", "identity", "chunks"),
    *("backbone", "weighting", "start_from"),
)
TAKE_LISTS = ("days", "subjects", "runs")
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Config:
    """A Snakemake module's `config`, as if it were a study file in the working folder."""

    content: Mapping[str, Any]
    parent, stem = Path(), "study"

    def __str__(self) -> str:
        return "config"


StudyFile = Path | Config


def load_study(path: StudyFile) -> Study:
    """The study in a file, or that of its first data set if it has several."""
    return next(iter(load_datasets(path).values()))


def load_collection(path: StudyFile) -> Collection | None:
    """The list of studies in a file, or None if the file is itself a study."""
    content = _content(path)
    return parse(Collection, content) if "studies" in content else None


def files_of(collection: Collection, folder: Path) -> list[Path]:
    paths = [BUILT_IN.get(each) or folder / each for each in collection.studies]
    for path in paths:
        if not path.is_file():
            raise InputError(f"studies: {path} is no file. Give its path from this folder.")
    return paths


def load_datasets(path: StudyFile, overrides: Mapping[str, Any] | None = None) -> dict[str, Study]:
    """A study for each entry of `datasets`: the rest of the file, with that entry's changes."""
    if "studies" in (shared := _content(path)):
        raise InputError("it is a list of studies. Name one of them.")
    overrides = {**(overrides or {}), "folder": str(path.parent.resolve())}
    if "datasets" not in shared:
        return {"": parse(Study, {**shared, **overrides})}
    studies: dict[str, Study] = {}
    for name, own in parse(Datasets, {"datasets": shared.pop("datasets")}).datasets.items():
        with about_dataset(name):
            if named(name, studies) or own.keys() & {"name", "published"}:
                raise InputError("give it a name of its own, and no `name` or `published` key.")
            for key in MERGED:
                if isinstance(own.get(key), dict) and isinstance(shared.get(key), dict):
                    own[key] = shared[key] | own[key]
            studies[name] = parse(Study, {**shared, **own, **overrides})
    return studies


def parse_study(content: Mapping[str, Any]) -> Study:
    return parse(Study, {**_tidied(content), "folder": str(Path.cwd())})


def settings_from(options: Sequence[str]) -> dict[str, Any]:
    """A method's settings, parsed from each `--set KEY=VALUE`."""
    given = {}
    for key, _, text in (each.partition("=") for each in options):
        try:
            with about(f"--set {key}"):
                given[key] = load_yaml(text)
        except YAMLError as error:
            raise InputError(
                f"--set: '{text}' is not valid. Write it as in a study file."
            ) from error
    return given


def about_dataset(name: str) -> AbstractContextManager[None]:
    return about(f"datasets.{name}" if name else "")


def read_yaml(path: StudyFile) -> Any:
    if isinstance(path, Config):
        return load_yaml(json.dumps(path.content, default=str, ensure_ascii=False))
    if path.stat().st_size > MAX_BYTES:
        raise InputError("it is over 1 MB, so it is no study. Give a YAML file, not a recording.")
    try:
        return load_yaml(path.read_bytes())
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1} is not valid YAML" if mark else "it is not UTF-8 YAML"
        cause = " ".join(str(getattr(error, "problem", error)).split())
        raise InputError(f"{place} ({cause}). Mend it, and indent with spaces.") from error


def _content(path: StudyFile) -> dict[str, Any]:
    if not isinstance(content := read_yaml(path), dict):
        raise InputError("a study needs the keys `data` and `methods`. See docs/studies.md.")
    return {"name": path.stem, **_tidied(content)}


def _tidied(value: Any, key: str = "") -> Any:
    """With Driftline's own words in lower case, and without keys that have no value.

    Those take their defaults, but a name with no settings, as in `- static:`, stays.
    """
    if isinstance(value, list):
        return [_tidied(each, key) for each in value]
    if not isinstance(value, dict):
        return value.lower() if key in TAKE_WORDS and isinstance(value, str) else value
    if key not in HOLD_USERS_NAMES and "class" in map(str.lower, map(str, value)):
        return _for_own_class(value)
    tidy: dict[str, Any] = {}
    for name, each in value.items():
        name = name if key in HOLD_USERS_NAMES else str(name).lower()
        if name in tidy:
            raise InputError(f"the key '{name}' is there twice. Remove one.")
        if each not in NOTHING:
            each = _tidied(each, "" if key in HOLD_USERS_NAMES else name)
            tidy[name] = [each] if name in TAKE_LISTS and isinstance(each, str) else each
        elif key in ("methods", "source", "datasets", "variants", "sweep", "search"):
            tidy[name] = [] if key in ("sweep", "search") else {}
        elif not key and name in CLEARED:  # So a data set can do without what the others share.
            tidy[name] = CLEARED[name]
    return tidy


def _for_own_class(entry: dict[str, Any]) -> dict[str, Any]:
    """Its arguments stay as they were typed, and `null` is one of their values."""
    tidy: dict[str, Any] = {}
    for name, each in entry.items():
        if (name := name.lower()) in tidy:
            raise InputError(f"the key '{name}' is there twice. Remove one.")
        if name in ("access", "split", "smoothing"):
            each = _tidied(each, name)
        elif name in ("sweep", "search") and isinstance(each, dict):
            each = _for_own_class(each)
        elif name == "variants" and isinstance(each, dict):
            each = {
                k: _for_own_class(v) if isinstance(v, dict) else v or {} for k, v in each.items()
            }
        if each != "":
            tidy[name] = each
    return tidy
