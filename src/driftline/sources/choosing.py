"""Picking among the recordings that a data source is known to have."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from driftline.errors import InputError, choices
from driftline.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Dated(Settings):
    days: list[str] = field(default_factory=list)  # dates or patterns; all if empty


def dates(table: str) -> list[str]:
    """`2013: 1003 1022 2015: 0309` as YYYYMMDD."""
    found, year = [], ""
    for word in table.split():
        if word.endswith(":"):
            year = word[:-1]
        else:
            found.append(year + word)
    return found


def chosen(known: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The known days that are wanted, earliest first."""
    patterns = [pattern.replace("-", "") for pattern in wanted] or ["*"]
    for pattern in patterns:
        if not any(fnmatch(day, pattern) for day in known):
            raise InputError(f"data.source: it has no day '{pattern}'. {choices(pattern, known)}")
    return sorted(day for day in known if any(fnmatch(day, pattern) for pattern in patterns))
