"""Which days, or people, are the labelled source, and which are decoded from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from driftline.errors import InputError, choices
from driftline.names import days_named
from driftline.settings import POSITIVE, Settings


@dataclass(frozen=True, kw_only=True)
class SourceDays(Settings):
    """One of these is set."""

    first: int | None = field(default=None, metadata=POSITIVE)
    named: list[str] | None = field(default=None, metadata={"min_length": 1})
    rolling: int | Literal["all"] | None = None
    pairs: Literal["all"] | None = None

    def __post_init__(self) -> None:
        given = [value for value in vars(self).values() if value is not None]
        if len(given) != 1 or (isinstance(self.rolling, int) and self.rolling < 1):
            raise ValueError("give a number, a list of names, `rolling`, {rolling: N} or `pairs`")


class Fold(NamedTuple):
    """Indices of days."""

    source: list[int]
    new: list[int]
    own: list[int]  # the source days that are scored on their own test parts
    validation: Sequence[int] = ()  # decoded like new days, but kept out of every mean


def make_folds(
    names: Sequence[str], choice: SourceDays, validation_days: int | list[str] = 0
) -> list[Fold]:
    days = range(len(names))
    if validation_days and (choice.pairs or choice.rolling):
        raise InputError(
            "protocol.validation_days: with rolling or paired sources, every day is tested on. "
            "Remove it, and `tune` will use the calibration parts."
        )
    if choice.pairs:
        folds = [Fold([day], [other for other in days if other != day], [day]) for day in days]
    elif choice.rolling:
        depth = len(days) if choice.rolling == "all" else choice.rolling
        folds = [Fold([*days[:day][-depth:]], [day], [day - 1]) for day in days[1:]]
    else:
        named = _indices(names, choice.named or [], "source_days")
        source = [*days[: choice.first]] if choice.first else named
        validation = _validation(names, source, validation_days)
        new = [day for day in days if day not in source + validation]
        if validation and not new:
            raise InputError("protocol.validation_days: too few days are left to test. Take fewer.")
        folds = [Fold(source, new, source, validation)]
    if not folds or not folds[0].new:
        raise InputError(f"protocol.source_days: {_none_left(names, choice)}")
    return folds


def leave_one_out(names: Sequence[str], held_out: Sequence[str]) -> list[Fold]:
    """Each of `held_out`, or else everyone, is decoded from all the other people."""
    if len(names) < 2:
        raise InputError(
            f"protocol.kind: cross-subject takes two people, and there is "
            f"{'only one' if names else 'none'}. The files of a folder are one person: add a "
            "folder or, if each file is a person, set data.group to file."
        )
    people = range(len(names))
    chosen = _indices(names, held_out, "held_out", "person") or people
    return [Fold([other for other in people if other != one], [one], []) for one in chosen]


def _validation(names: Sequence[str], source: list[int], wanted: int | list[str]) -> list[int]:
    if isinstance(wanted, list):
        if both := set(source) & {*(found := _indices(names, wanted, "validation_days"))}:
            raise InputError(
                f"protocol.validation_days: {names[min(both)]} is a source day. Name another."
            )
        return found
    following = range(max(source, default=0) + 1, len(names))
    if len(following) < wanted:
        raise InputError(
            "protocol.validation_days: too few days follow the source. Lower it or, to name a day, "
            "write [name]."
        )
    return [*following[:wanted]]


def _indices(names: Sequence[str], wanted: Sequence[str], key: str, what: str = "day") -> list[int]:
    found = set()
    for name in wanted:
        matches = days_named(name, names)
        if len(matches) != 1:
            raise InputError(f"protocol.{key}: no {what} is named '{name}'. {choices(name, names)}")
        found.add(names.index(matches[0]))
    return sorted(found)


def _none_left(names: Sequence[str], choice: SourceDays) -> str:
    if str(choice.first) in names and len(names) > 1:
        return (
            f"{choice.first} is read as a number of days. To name that day, write [{choice.first}]."
        )
    if len(names) < 2:
        return (
            f"it takes two recordings, and there is {'only one' if names else 'none'}. Files of "
            "the same date are one day: add files or, if each is a day, set data.group to file."
        )
    return f"of {len(names)} days, no later day is left to test on. Lower it, or add recordings."
