"""A study's `data` becomes days, and the downloads behind them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from driftline.config.schema import Data, Recordings
from driftline.config.validation import parse
from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError, about, choices
from driftline.extras import require_extra
from driftline.names import days_named, folded, naturally
from driftline.sources import local
from driftline.sources.dates import check_dates
from driftline.sources.interface import DataSource, Day, Listed
from driftline.sources.people import people_of
from driftline.sources.registry import load_data_source

Named = TypeVar("Named", Day, Listed)


def data_source_of(data: Recordings) -> tuple[DataSource, Any]:
    """The data source that the study names, and its settings."""
    ((name, given),) = data.source.items()
    data_source = load_data_source(name)
    settings = parse(data_source.settings, given, ("data", "source", name))
    if data_source.extra:
        require_extra(data_source.extra)
    return data_source, settings


def find_people(data: Data, folder: Path, cache: Cache) -> list[Day]:
    """One entry for each person, sorted by name. A duplicate is refused, as it would leak."""
    if data.source or data.group:
        people = _find_days(data, folder, cache)
    else:
        whose = partial(people_of, levels_up=data.person_level)
        people = local.find_days(data.files, data.exclude, data.dates, None, folder, whose)
    people.sort(key=lambda day: naturally(day.name))
    first_of: dict[str, str] = {}
    for day in [day for day in people if day.subject]:
        if (first := first_of.setdefault(folded(day.subject), day.name)) != day.name:
            raise InputError(
                f"data: {first} and {day.name} are both of subject {day.subject}. Give each "
                "subject one folder, and set data.group to folder."
            )
    return people


def find_days(data: Data, folder: Path, cache: Cache) -> tuple[list[Day], list[Day]]:
    """The study's own days, and those that it transfers to, each earliest first."""
    own = of_one_subject(_find_days(data, folder, cache), data)
    if not data.transfer_to:
        return own, []
    with about("data.transfer_to"):
        others = of_one_subject(_find_days(data.transfer_to, folder, cache), data)
        if not own or not others:
            raise InputError("no recording is left on one side. Exclude fewer.")
        if both := {day.name for day in own} & {day.name for day in others}:
            raise InputError(f"'{min(both)}' is a source day's name too. Exclude it on one side.")
    return own, others


def of_one_subject(days: list[Day], data: Data) -> list[Day]:
    """The same days, after checking their dates and that they share a subject."""
    subjects = {folded(day.subject): day.subject for day in days if day.subject}
    if len(subjects) > 1 and not data.mixed_subjects:
        raise InputError(
            f"data: the files are of several subjects ({', '.join(subjects.values())}), whose "
            "channels do not correspond. Keep to one, name the other in data.transfer_to, or set "
            "data.mixed_subjects to true."
        )
    check_dates({day.files[0].path or day.name: day.date for day in days if day.date})
    return days


def _find_days(data: Recordings, folder: Path, cache: Cache) -> list[Day]:
    if not data.source:
        return local.find_days(data.files, data.exclude, data.dates, data.group, folder)
    data_source, settings = data_source_of(data)
    if listed := data_source.catalogue(settings):
        return data_source.locate(settings, without(listed, data.exclude), cache)
    return without(data_source.locate(settings, [], cache), data.exclude)


def without(days: Sequence[Named], exclude: Sequence[str]) -> list[Named]:
    names, excluded = [day.name for day in days], set()
    for name in exclude:
        if not (found := days_named(name, names)):
            raise InputError(
                f"data.exclude: '{name}' is not among the days. {choices(name, names)}"
            )
        excluded.update(found)
    return [day for day in days if day.name not in excluded]


def downloads_for(days: Sequence[Day]) -> list[Download]:
    return merged(file.download for day in days for file in day.files if file.download)


def merged(downloads: Iterable[Download]) -> list[Download]:
    """One download for each archive, with the members that all of these need."""
    by_path: dict[str, Download] = {}
    for download in downloads:
        earlier = by_path.get(download.path, download)
        # Only one that still lacked a member has asked where the archive is.
        known = earlier if earlier.url else download
        by_path[download.path] = replace(known, members=earlier.members | download.members)
    return list(by_path.values())
