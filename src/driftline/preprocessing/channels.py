"""Matching channels between days, by name."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.part import Part

UNMATCHED = "it needs channels that correspond across days, and these do not (see data.match)"


def populations(days: Sequence[Part]) -> list[list[Part]]:
    """The days in groups that have channels in common. The latest day's group is last."""
    groups: list[list[Part]] = []
    for day in reversed(days):
        own = set(day.channels)
        alike = [each for each in groups if own.intersection(*(d.channels for d in each))]
        if alike:
            alike[0].insert(0, day)
        else:
            groups.insert(0, [day])
    return groups


def active_channels(days: Sequence[Part]) -> tuple[str, ...]:
    """Those that are not silent, so that a model is the same whether or not a file lists them."""
    if not set.intersection(*(set(day.channels) for day in days)):
        raise DeclinedError(UNMATCHED)
    active = dict.fromkeys(
        day.channels[column]
        for day in days
        for column in np.flatnonzero(day.signal[day.valid].any(axis=0))
    )
    if not active:
        raise DeclinedError("every channel is silent in the labelled data")
    return tuple(active)


def columns_of(wanted: Sequence[str], channels: Sequence[str]) -> Array:
    """Where each wanted channel is among `channels`, or −1."""
    column = {name: index for index, name in enumerate(channels)}
    columns = np.array([column.get(name, -1) for name in wanted])
    if (columns < 0).all():
        raise DeclinedError(UNMATCHED)
    return columns


def take_columns(signal: Array, columns: Array) -> Array:
    signal = signal.take(columns, axis=-1)
    signal[..., columns < 0] = 0  # A channel that the file omits is silent.
    return signal
