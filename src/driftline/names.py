"""Matching the names in a study to the names in a file."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence


def folded(name: str) -> str:
    """Without letter case, and with accents composed as a keyboard types them."""
    return unicodedata.normalize("NFC", name).casefold()


def named(wanted: str, known: Iterable[str]) -> list[str]:
    """The name itself if it is known, or else those that differ from it only in case."""
    alike = [name for name in known if folded(name) == folded(wanted)]
    return [wanted] if wanted in alike else alike


def days_named(wanted: str, known: Sequence[str]) -> list[str]:
    """As `named`, but 2024-03-01 also finds the day 20240301."""
    return named(wanted, known) or named(wanted.replace("-", ""), known)


def naturally(name: str) -> list[str | int]:
    """A sort key that puts run2 before run10."""
    parts = re.split(r"([0-9]+)", folded(name))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def by_value(name: str) -> tuple[float, str]:
    """A sort key for classes: numbers by their size, then words."""
    is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name)
    return float(name) if is_number else math.inf, name
