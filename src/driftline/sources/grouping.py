"""Sorting files into days."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from driftline.errors import InputError
from driftline.names import folded, naturally
from driftline.recordings.contents import Header
from driftline.recordings.formats import EEG, format_of
from driftline.sources.dates import check_dates
from driftline.sources.interface import Day, File

Group = Literal["date", "file", "folder"]


def group_files(files: Sequence[tuple[File, Header]], group: Group | None) -> list[Day]:
    """Days, and the files of each, by start time and then by name."""
    groups = defaultdict(list)
    for file, (start, subject) in sorted(files, key=lambda f: (f[1].start, naturally(f[0].path))):
        path = PurePath(file.path)
        key: object = {
            "date": (folded(subject), start.date()),
            "file": path,
            "folder": path.parent,
        }[group or "date"]
        name = path.parent.name if group == "folder" else path.stem
        if group is None and format_of(file.name) in EEG:
            key = name = subject
        groups[key].append((name, start, file, "" if format_of(file.name) in EEG else subject))
    days: dict[str, Day] = {}
    for members in groups.values():
        check_dates({file.path: start.date() for _, start, file, _ in members})
        (name, start, first, subject), *others = members
        if name in days:
            raise InputError(
                f"data.files: {days[name].files[0].path} and {first.path} would both be named "
                f"'{name}'. Rename one or, if each day has a folder, set data.group to folder."
            )
        days[name] = Day(name, start.date(), [first, *(file for _, _, file, _ in others)], subject)
    return list(days.values())
