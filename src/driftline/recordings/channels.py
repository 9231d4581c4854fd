"""Naming channels so that two days share a name only where they correspond."""

import re
from collections import Counter
from collections.abc import Sequence

from driftline.errors import InputError
from driftline.names import naturally
from driftline.recordings.settings import Match

Channels = dict[str, list[int]]  # in their stored order, each with the file's columns that it sums

ON_ARRAY = re.compile(r"electrode \[(.*?)\] (.*)", re.DOTALL)


def on_array(array: str, name: str) -> str:
    """An electrode's name always holds its array, so it does not depend on the file's others."""
    return f"[{array}] {name}"


def array_of(channel: str) -> str:
    return found[1] if (found := ON_ARRAY.fullmatch(channel)) else ""


def without_array(channel: str) -> str:
    return ON_ARRAY.sub(r"electrode \2", channel)


def with_array(channel: str) -> str:
    return ON_ARRAY.sub(r"electrode \1 \2", channel)


def shown(channels: Sequence[str]) -> list[str]:
    """For people: with the array only where two channels would be named alike without it."""
    counts = Counter(map(without_array, channels))
    return [with_array(c) if counts[without_array(c)] > 1 else without_array(c) for c in channels]


def why_unmatched(one: Sequence[str], other: Sequence[str]) -> str:
    """Nothing, if they share a channel."""
    if not set(one).isdisjoint(other):
        return ""
    arrays = [", ".join(sorted({*map(array_of, each)})) for each in (one, other)]
    if all(arrays) and {*map(array_of, one)}.isdisjoint(map(array_of, other)):
        return f"its electrodes are on {arrays[1]}, not {arrays[0]}"
    return f"it names them as in '{shown(other)[0]}', not '{shown(one)[0]}'"


def default_match(electrodes: Sequence[str] | None) -> Match:
    return "electrode" if electrodes and len(set(electrodes)) == len(electrodes) else "none"


def identify_channels(
    columns: int, electrodes: Sequence[str] | None, match: Match, session: str
) -> Channels:
    if match == "position":
        return {f"position {column}": [column] for column in range(columns)}
    if match == "none":
        return {f"unit {column} of {session}": [column] for column in range(columns)}
    if not electrodes:
        raise InputError(
            "it does not name one electrode for each channel. Set data.match to position or none."
        )
    channels: Channels = {f"electrode {name}": [] for name in sorted(electrodes, key=naturally)}
    for column, name in enumerate(electrodes):
        channels[f"electrode {name}"].append(column)
    return channels
