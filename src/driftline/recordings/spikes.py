"""Counting spike times into bins, a few channels at a time."""

from collections.abc import Iterator

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.channels import Channels
from driftline.recordings.clock import CHANNELS_IN_A_CHUNK, ROUNDING, Block, Clock, wholly_inside
from driftline.recordings.contents import Faults, Spikes
from driftline.recordings.coverage import worth_keeping

PLACEHOLDER = -1.0  # what some sorters write for a spike with no time
MOST_IN_A_BIN = np.iinfo(np.uint16).max
FEWEST_IN_A_RUN = 10  # Shuffled times rise for only two or three spikes at a stretch.
FEW = 0.1  # of the units may be left out for their times. With more, the fault is the file's.
STRAY = 2.0  # times the session's length, beyond either of its ends


class SpikeBinner:
    """`session_end` is the latest time that the file's trials and behaviour tell of."""

    dtype, unit = np.dtype(np.uint16), "spikes"

    def __init__(self, spikes: Spikes, width: float, session_end: float, faults: Faults) -> None:
        self.spikes, self.faults = spikes, faults
        self.columns, self.electrodes = spikes.units, spikes.electrodes
        first, last, self.kept = _extent(spikes, session_end)
        self.clock = Clock.spanning(first, last, width)
        self.clock.check_size(spikes.units)
        self._observed = np.ones(self.clock.bins, dtype=bool)
        if spikes.observed:
            kept, shared = worth_keeping(self._packed_observed()[self.kept])
            self.kept[self.kept] = kept
            self._observed = np.unpackbits(shared, count=self.clock.bins).astype(bool)

    def blocks(self, channels: Channels) -> Iterator[Block]:
        members = list(channels.values())
        for first in range(0, len(members), CHANNELS_IN_A_CHUNK):
            chosen = members[first : first + CHANNELS_IN_A_CHUNK]
            counts = np.empty((len(chosen), self.clock.bins), self.dtype)
            for row, units in zip(counts, chosen, strict=True):
                row[:] = self._count(units)
            yield Block(slice(None), slice(first, first + len(chosen)), counts.T)

    def observed(self) -> Array:
        """A bin counts as observed if every unit that is kept was, all through it."""
        self.faults["bins outside the observed intervals"] += int((~self._observed[:-1]).sum())
        return self._observed

    def _packed_observed(self) -> Array:
        """Units often share their intervals. One that gives none was observed throughout."""
        distinct = {rows.tobytes(): rows.tolist() for rows in self.spikes.observed}
        masks = {
            key: np.packbits(wholly_inside(self.clock, rows or [(-np.inf, np.inf)]))
            for key, rows in distinct.items()
        }
        return np.array([masks[rows.tobytes()] for rows in self.spikes.observed])

    def _count(self, units: list[int]) -> Array:
        trains = [self.spikes.train(unit) for unit in units if self.kept[unit]] or [np.zeros(0)]
        times = np.concatenate(trains) if trains[1:] else trains[0]
        counts, lost = count_spikes(self.clock, times)
        self.faults["spikes with no time, or outside the observed span"] += lost
        if len(times) > MOST_IN_A_BIN and counts.max() > MOST_IN_A_BIN:
            raise InputError(f"a unit has {counts.max():,} spikes in one bin. Check its times.")
        return counts


def count_spikes(clock: Clock, times: Array) -> tuple[Array, int]:
    """The count in each bin, and the number of spikes that are in none."""
    if not len(times):
        return np.zeros(clock.bins, np.intp), 0
    slack = ROUNDING * (abs(clock.start) + clock.bins * clock.width)
    bins = np.subtract(times, clock.start - slack, dtype=np.float64)
    bins *= 1 / clock.width
    # Choosing spikes takes longer than counting them, and is seldom needed.
    if clock.start <= PLACEHOLDER or not 0 <= bins.min() <= bins.max() < clock.bins:
        bins = bins[(bins >= 0) & (bins < clock.bins) & (times != PLACEHOLDER)]
    return np.bincount(bins.astype(np.intp), minlength=clock.bins), len(times) - len(bins)


def _extent(spikes: Spikes, session_end: float) -> tuple[float, float, Array]:
    """The first and last observed time or, without such intervals, the first and last spike.

    Also which units have times that can be trusted.
    """
    ends, in_runs = np.full((spikes.units, 2), np.nan), np.zeros(spikes.units)
    for unit in range(spikes.units):
        times = spikes.train(unit)
        in_order = (times[1:] >= times[:-1]).all()  # False if any is NaN
        if in_order and len(times) and PLACEHOLDER < times[0] <= times[-1] < np.inf:
            ends[unit] = times[0], times[-1]
        elif len(times := times[np.isfinite(times) & (times != PLACEHOLDER)]):
            ends[unit], in_runs[unit] = (times.min(), times.max()), _time_in_runs(times)
    if np.isnan(ends).all():
        raise InputError("its units have no spikes. Add it to data.exclude.")
    observed = [end for rows in spikes.observed if len(rows) for end in (rows.min(), rows.max())]
    stray = np.zeros(spikes.units, dtype=bool)
    if not np.isfinite(observed or np.inf).all():  # There are none, or one is open-ended.
        stray = _stray(ends, session_end)
        observed = [*filter(np.isfinite, [*observed, *ends[~stray].ravel()])]
    first, last = float(min(observed)), float(max(observed))
    # Clusters that were merged unsorted also cover time twice, but each spans the session.
    session = max(last, session_end) - first
    restarts = (1.1 * np.diff(ends)[:, 0] < in_runs) & (in_runs < 1.1 * session)
    if restarts.mean() > FEW:
        raise InputError(
            f"the spike times in row {restarts.argmax()} of its units start again partway, so "
            "their true times are unknown. Save them on one clock or, if they are right, in order."
        )
    return first, last, ~(stray | restarts)


def _stray(ends: Array, session_end: float) -> Array:
    """The units that fire long before or after nearly all the others."""
    first = np.nanquantile(ends[:, 0], FEW, method="higher")
    last = max(np.nanquantile(ends[:, 1], 1 - FEW, method="lower"), session_end)
    room = STRAY * (last - first)
    stray = (ends[:, 0] < first - room) | (ends[:, 1] > last + room)
    return stray & (0 < stray.sum() < np.isfinite(ends[:, 0]).sum() / 2)


def _time_in_runs(times: Array) -> float:
    """The summed length of the stretches in which times rise, or 0 if they are shuffled."""
    steps = np.diff(times)
    falls = steps < 0
    return 0.0 if len(times) < FEWEST_IN_A_RUN * (falls.sum() + 1) else float(steps[~falls].sum())
