"""Files' start times: those that a study sets, and those that are placeholders."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import TypeVar

from driftline.errors import InputError

Key = TypeVar("Key")

LONGEST_PAUSE = timedelta(days=731)  # between a suspect date and the real ones
FIRST_REAL_YEAR = 1995


def placeholders(dates: Mapping[Key, date]) -> dict[Key, str]:
    """Those such as 1970 or 1900 that lie over two years from the real ones, with the reason."""
    real = [day for day in dates.values() if not _is_suspect(day)] or sorted(dates.values())[-1:]
    return {
        key: f"its date, {day}, is a placeholder among recordings from {min(real).year}"
        for key, day in dates.items()
        if day not in real and min(abs(day - each) for each in real) > LONGEST_PAUSE
    }


def check_dates(dates: Mapping[str, date]) -> None:
    for path, why in placeholders(dates).items():
        raise InputError(
            f"{path}: {why}, so their order is unknown. Set its date in data.dates, or add it to "
            "data.exclude."
        )


def redated(start: datetime, given: date) -> datetime:
    """A date alone keeps the file's time of day."""
    if not isinstance(given, datetime):
        return datetime.combine(given, start.timetz())
    return given if given.tzinfo else given.replace(tzinfo=start.tzinfo or UTC)


def _is_suspect(day: date) -> bool:
    """Too early for an array, in the future, or at a turn of the year, as a clock's zero is."""
    is_zero = (day.month, day.day) in ((1, 1), (12, 31))
    return day.year < FIRST_REAL_YEAR or day > date.today() or is_zero
