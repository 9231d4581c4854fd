"""The grid of bins, and putting intervals on it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.part import covered

ON_EDGE = 1e-6  # An event or sample this close to an edge, in bins, is on it.
ROUNDING = 2e-15  # Spikes come by the million, so for them allow only a float's relative error.
MAX_CELLS = 1_000_000_000  # bins × channels; 256 units for an hour at 20 ms are 46 million
MAX_BINS = 20_000_000
DEFAULT_WIDTH = 0.05
BINS_IN_A_CHUNK, CHANNELS_IN_A_CHUNK = 32_768, 16


@dataclass(frozen=True)
class Clock:
    """Bin i covers [start + i·width, start + (i + 1)·width), in seconds."""

    start: float
    width: float
    bins: int

    @classmethod
    def spanning(cls, first: float, last: float, width: float) -> "Clock":
        """The bins that hold both times, with edges at multiples of the width."""
        first_bin, last_bin = (math.floor((t + ROUNDING * abs(t)) / width) for t in (first, last))
        return cls(first_bin * width, width, last_bin - first_bin + 1)

    @property
    def times(self) -> Array:
        return self.start + self.width * np.arange(self.bins)

    def first_from(self, times: Array) -> Array:
        """The first bin that starts at or after each time, within 0 to `bins`."""
        bins = np.ceil((times - self.start) / self.width - ON_EDGE)
        return bins.clip(0, self.bins).astype(np.int64)

    def last_until(self, times: Array) -> Array:
        """The last bin that starts at or before each time, within 0 to `bins`."""
        bins = np.floor((times - self.start) / self.width + ON_EDGE)
        return bins.clip(0, self.bins).astype(np.int64)

    def check_size(self, channels: int) -> None:
        if self.bins > MAX_BINS or self.bins * channels > MAX_CELLS:
            raise InputError(
                f"its signal spans {self.bins * self.width:g} s from {self.start:g} s, which is "
                f"{self.bins:,} bins of {channels} channels. The limits are {MAX_BINS:,} "
                f"bins and {MAX_CELLS:,} values. Look for a stray time, or raise protocol.bin_ms."
            )


class Block(NamedTuple):
    """A chunk of a binned signal, and its place."""

    bins: slice
    channels: slice
    values: Array


def wholly_inside(clock: Clock, intervals: Iterable[tuple[float, float]]) -> Array:
    """Which bins lie wholly in the union of the intervals."""
    merged: list[list[float]] = []
    for start, stop in sorted(intervals):
        if merged and start <= merged[-1][1] + ON_EDGE * clock.width:
            merged[-1][1] = max(merged[-1][1], stop)
        else:
            merged.append([start, stop])
    starts, stops = np.reshape(merged, (-1, 2)).T
    return covered(np.column_stack([clock.first_from(starts), clock.last_until(stops)]), clock.bins)


def touched_by(clock: Clock, intervals: Array) -> Array:
    """Which bins overlap any of the intervals."""
    firsts, ends = clock.last_until(intervals[:, 0]), clock.first_from(intervals[:, 1])
    return covered(np.column_stack([firsts, ends]), clock.bins)
