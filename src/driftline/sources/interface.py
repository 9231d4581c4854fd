"""What a data source declares, and what it yields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from driftline.downloads.cache import Cache, Download
from driftline.settings import Settings


@dataclass(frozen=True, kw_only=True)
class File:
    """On disk, in the cache once `download` is done, or written by a function."""

    name: str  # its suffix tells its format
    path: str = ""
    download: Download | None = None
    writer: str = ""  # "module:function"
    settings: Mapping[str, Any] = field(default_factory=dict)


class Day(NamedTuple):
    """One recording: a day or, for EEG, a person."""

    name: str
    date: date | None
    files: Sequence[File]
    subject: str = ""  # where a day's files name one


class Listed(NamedTuple):
    """A recording that a data source is known to have."""

    name: str
    date: date | None
    patterns: Sequence[str]  # one for each file; equal where the files cannot be told apart


@dataclass(frozen=True, kw_only=True)
class DataSource:
    """`catalogue(settings)` needs no network; `locate(settings, listed, cache)` may."""

    summary: str
    citation: str
    licence: str
    size: str
    settings: type[Settings]
    locate: Callable[[Any, Sequence[Listed], Cache], list[Day]]
    catalogue: Callable[[Any], list[Listed]] = lambda settings: []
    stand_in: str = ""  # writes a simulated file in this layout: `function(out, pattern, part)`
    defaults: Callable[[Any], Mapping[str, Any]] = lambda settings: {}  # for the study's `data`
    extra: str = ""
