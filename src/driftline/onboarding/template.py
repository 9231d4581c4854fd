"""A commented study file for a folder of recordings."""

import glob
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from driftline.errors import InputError
from driftline.names import naturally
from driftline.onboarding import proposal
from driftline.onboarding.inspection import Inspection, inspect_file
from driftline.onboarding.proposal import Line
from driftline.onboarding.selection import choose_files

SUFFIXES = (".nwb", ".mat", ".edf", ".gdf")
COMMENT_COLUMN = 36


def write_study(folder: Path, out: Path | None) -> Path:
    folder = folder.resolve()
    name = re.sub(r"^[\W_]+", "", folder.name)[:64] or "study"
    out = out or Path(f"{name}.yaml")
    if out.exists():
        raise InputError(f"{out} exists already. Move it away, or name another file with --out.")
    pattern, paths = _recordings(folder)
    files, left_out = [], {}
    for path in paths:
        try:
            files.append(inspect_file(path))
        except InputError as error:
            left_out[path] = str(error).removeprefix(f"{path}: ").partition(" (")[0]
    if not files:
        raise InputError(f"{paths[0]}: {left_out[paths[0]]}. No file in {folder} can be read.")
    kept, unfit = choose_files(files)
    left_out |= unfit
    if len(kept) < 2:
        reasons = "".join(f" {path.name}: {why}." for path, why in [*left_out.items()][:3])
        raise InputError(f"a study takes two days, but only {kept[0].path} is usable.{reasons}")

    place = Path(os.path.relpath(folder, out.resolve().parent))
    place = folder if place.parts.count("..") > 2 else place
    where = Line("files", f"{glob.escape(place.as_posix())}/{pattern}", "from this file's folder")
    by_folder = _is_nested(kept) and not kept[0].is_eeg
    data = [line for line in proposal.data_lines(kept) if line.key != "group" or not by_folder]
    if by_folder:
        data.insert(0, Line("group", "folder", "the files of a folder are one recording"))
    name = "study" if name.lower() == "store" else name
    lines = [
        f"# A study of {len(kept)} files, written by `driftline init`. See docs/studies.md.",
        _line(Line("name", name, "of the results folder"), 0),
        "data:",
        _line(where),
        *_excluded({path.relative_to(folder).as_posix(): why for path, why in left_out.items()}),
        *map(_line, data),
        "protocol:",
        *map(_line, proposal.protocol_lines(kept)),
        _line(proposal.methods_line(kept), 0),
        _line(Line("seeds", 3, "networks are trained this many times"), 0),
    ]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return out


def _recordings(folder: Path) -> tuple[str, list[Path]]:
    """Those of the first kind that is there, in the folder or else below it."""
    for suffix in SUFFIXES:
        for prefix in ("*", "**/*"):
            paths = [
                path
                for path in folder.glob(prefix)
                if path.suffix.lower() == suffix
                and path.is_file()
                and not any(part.startswith(".") for part in path.relative_to(folder).parts)
            ]
            if paths:
                return prefix + suffix, sorted(paths, key=lambda path: naturally(str(path)))
    raise InputError(
        f"{folder} is no folder with {', '.join(SUFFIXES)} files in it. "
        "Other formats are not supported."
    )


def _is_nested(files: list[Inspection]) -> bool:
    """Whether only their folders tell the files apart."""
    return len({file.path.stem for file in files}) < len(files)


def _excluded(reasons: dict[str, str]) -> Iterator[str]:
    if reasons:
        yield "  exclude:"
        yield from (_commented(f"    - {_yaml(name)}", why) for name, why in reasons.items())


def _line(line: Line, depth: int = 1) -> str:
    start = "  " * depth + "# " * (not line.is_set)
    if line.key != "targets":
        return _commented(f"{start}{line.key}: {_yaml(line.value)}", line.why)
    entries = [f"{start}  {name}: {_yaml(value)}" for name, value in line.value.items()]
    return "\n".join([_commented(f"{start}targets:", line.why), *entries])


def _commented(text: str, comment: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in comment)
    return f"{text:{COMMENT_COLUMN}}  # {printable}"


def _yaml(value: Any) -> str:
    """On one line. Text is quoted unless it is plainly a word."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_yaml(key)}: {_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    if isinstance(value, str) and re.fullmatch(r"[\w./][\w./*-]*", value):
        return value
    return f"{value:g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
