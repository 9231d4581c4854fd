"""Keeping out a channel that was dead during calibration, should it come back.

A decoder was scaled to its silence, so its ordinary activity would be many SDs. This wraps any
method, in a study and on the rig alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.part import Part

ALIVE_HZ = 0.5  # Array-wide artefacts give even a dead channel some counts.
QUIET_HZ, QUIET_SHARE = 2.0, 0.2  # of the bins; an open input may cross its threshold this often
TOLERANCE = 0.5  # of the median channel's SD; a value further from a channel's median is an event
BLOCKS = 9  # A channel may die or come back during calibration, so the median block decides.
WINDOW_S = 5.0
MARGIN = 2  # times one more than the most events in a window of calibration; beyond, it is back
BACK_SHARE = 0.25  # of a window's bins; more must be events, to outweigh one busy block
BURST_SDS = 6.0  # An artefact lifts the live channels' mean by more, and brings no channel back.


@dataclass(frozen=True, kw_only=True)
class DeadChannels:
    """One day's dead channels, and what shows that one is back. By default there are none."""

    channels: Sequence[str] = ()
    values: Array = field(default_factory=lambda: np.zeros(0))  # each one's usual value
    allowed: Array = field(default_factory=lambda: np.zeros(0))  # each one's events in a window
    tolerance: float = 0.0  # A value further from the usual one is an event.
    burst: float = np.inf  # A higher mean of the live channels is an artefact.

    def to_bundle(self) -> Bundle:
        return Bundle(
            {"values": self.values.astype("f4"), "allowed": self.allowed.astype("i8")},
            {"channels": [*self.channels], "tolerance": self.tolerance, "burst": self.burst},
        )

    @classmethod
    def from_bundle(cls, stored: Bundle) -> "DeadChannels":
        """An empty bundle stands for a day of which no signal was granted."""
        fields: dict[str, Any] = stored.info | stored.arrays
        return cls(**fields)


def find_dead(day: Part) -> DeadChannels:
    samples = day.signal[day.valid].astype(np.float32)
    spreads, medians = samples.std(axis=0), np.median(samples, axis=0)
    tolerance = float(TOLERANCE * np.median(spreads[spreads > 0])) if spreads.any() else 0.0
    events = np.abs(samples - medians) > tolerance
    window = _window(day.bin_s)
    blocks = int(np.clip(len(samples) // (2 * window), 1, BLOCKS))
    rates = np.median([each.mean(axis=0) for each in np.array_split(events, blocks)], axis=0)
    is_dead = rates < min(QUIET_HZ * day.bin_s, QUIET_SHARE)
    levels = _live_mean(samples, ~is_dead)
    low, middle, high = np.quantile(levels, [0.16, 0.5, 0.84])  # one SD apart, if normal
    burst = float(middle + BURST_SDS * (high - low) / 2)
    events = events[:, is_dead]
    own = np.pad(events & (levels <= burst)[:, None], [(window, 0), (0, 0)])
    by_block = [each.max(axis=0) for each in np.array_split(_recent(own, window), blocks)]
    ever, mostly = (MARGIN * (of(by_block, axis=0) + 1) for of in (np.max, np.median))
    allowed = np.minimum(ever, mostly.clip(BACK_SHARE * window)) * (spreads[is_dead] > 0)
    return DeadChannels(
        channels=[day.channels[each] for each in np.flatnonzero(is_dead)],
        values=medians[is_dead],
        allowed=allowed.astype(int),
        tolerance=tolerance,
        burst=burst,
    )


class Gate:
    """Holds each dead channel at its usual value while it is back. Others pass unchanged."""

    def __init__(self, dead: DeadChannels, channels: Sequence[str], bin_s: float) -> None:
        column = {name: index for index, name in enumerate(channels)}
        present = [place for place, name in enumerate(dead.channels) if name in column]
        self._columns = np.array([column[dead.channels[place]] for place in present], dtype=np.intp)
        if present:
            self._values, self._allowed = dead.values[present], dead.allowed[present]
            self._tolerance, self._burst = dead.tolerance, dead.burst
            self._is_live = ~np.isin(np.arange(len(channels)), self._columns)
            self._past = np.zeros((_window(bin_s), len(present)), dtype=bool)

    def __call__(self, bins: Array) -> Array:
        """(time, channel), going on from the bins of the last call."""
        if not len(self._columns):
            return bins
        own, window = bins[:, self._columns], len(self._past)
        events = np.abs(own - self._values) > self._tolerance
        # Only a channel that was flat is known not to pick up artefacts.
        matters = (_live_mean(bins, self._is_live)[:, None] <= self._burst) | (self._allowed == 0)
        events = np.concatenate([self._past, events & matters])
        self._past = events[-window:]
        if not (is_back := (_recent(events, window) > self._allowed) & matters).any():
            return bins
        bins = bins.astype(np.float32)
        bins[:, self._columns] = np.where(is_back, self._values, own)
        return bins


def gated(part: Part, dead: DeadChannels) -> Part:
    """Each segment starts afresh, as a stream does."""
    signal = part.signal
    for start, stop in part.segments:
        bins = part.signal[start:stop]
        if (passed := Gate(dead, part.channels, part.bin_s)(bins)) is not bins:
            signal = signal.astype(np.float32, copy=signal is part.signal)
            signal[start:stop] = passed
    return replace(part, signal=signal)


def _live_mean(bins: Array, is_live: Array) -> Array:
    return bins[:, is_live].sum(axis=1, dtype=np.float64) / max(np.count_nonzero(is_live), 1)


def _window(bin_s: float) -> int:
    return max(round(WINDOW_S / bin_s), 1)


def _recent(events: Array, window: int) -> Array:
    """For each row after the first `window`: the events in the window that ends there."""
    so_far = events.cumsum(axis=0, dtype=np.int32)
    return so_far[window:] - so_far[:-window]
