"""A lab's own files."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path

from driftline.errors import InputError, about, choices
from driftline.names import named
from driftline.recordings.contents import Header
from driftline.recordings.formats import EEG, format_of, load_format
from driftline.sources.dates import redated
from driftline.sources.grouping import Group, group_files
from driftline.sources.interface import Day, File


def find_days(
    patterns: Sequence[str],
    exclude: Sequence[str],
    dates: Mapping[str, date],
    group: Group | None,
    folder: Path,
    people_of: Callable[[Sequence[Path]], list[str]] | None = None,
) -> list[Day]:
    """The recordings that the patterns match from `folder`, earliest first.

    `people_of` says whose each EDF file is, where that need not be its own folder's name.
    """
    paths = sorted({path for pattern in patterns for path in matches(pattern, folder)})
    edf = [path for path in paths if format_of(path.name) == "edf"]
    people = dict(zip(edf, people_of(edf), strict=True)) if people_of and edf else {}

    def names(path: Path) -> set[str]:
        by_folder = group == "folder" or format_of(path.name) in EEG
        endings = ("/".join(path.parts[-depth:]) for depth in range(1, len(path.parts)))
        return {path.stem, *endings, *([people.get(path, path.parent.name)] if by_folder else [])}

    def files_named(name: str, key: str) -> set[Path]:
        if not (found := named(name.replace("\\", "/"), by_name)):
            stems = choices(name, (path.stem for path in paths))
            raise InputError(f"data.{key}: '{name}' is not among the files. {stems}")
        return {path for each in found for path in by_name[each]}

    by_name = defaultdict(list)
    for path in paths:
        for name in names(path):
            by_name[name].append(path)
    excluded = {path for name in exclude for path in files_named(name, "exclude")}
    headers = {path: header_of(path) for path in paths if path not in excluded}
    for name, given in dates.items():
        for path in files_named(name, "dates") - excluded:
            headers[path] = headers[path]._replace(start=redated(headers[path].start, given))
    headers |= {p: h._replace(subject=people[p]) for p, h in headers.items() if p in people}
    return group_files([(File(name=p.name, path=str(p)), h) for p, h in headers.items()], group)


def header_of(path: Path) -> Header:
    with about(path):
        return load_format(path.name).header(path)


def matches(pattern: str, folder: Path) -> list[Path]:
    """As on Windows, a backslash separates folders, and letter case does not matter."""
    expanded = Path(pattern.replace("\\", "/")).expanduser()
    literal = Path(re.sub(r"\[", "[[]", str(expanded)))  # for a folder such as `array [2020]`
    for each in (expanded, literal):
        for tried in (str(each.parent / _any_case(each.name)), _any_case(str(each))):
            # Path.glob takes no absolute pattern, and would match hidden files such as `._*`.
            names = glob.glob(tried, root_dir=folder, recursive=True)  # noqa: PTH207
            # Only the folder is resolved: a link's own name is the recording's name.
            paths = [(folder / name).parent.resolve() / Path(name).name for name in names]
            if files := [path for path in paths if path.is_file()]:
                return files
    raise InputError(
        f"data.files: '{pattern}' matches no file. Give a pattern such as 'data/*.nwb', "
        f"relative to {folder}."
    )


def _any_case(pattern: str) -> str:
    def both(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("[") else f"[{found[0].lower()}{found[0].upper()}]"

    return re.sub(r"\[.+?\]|[a-zA-Z]", both, pattern)
