"""Putting an already binned signal on the grid of bins, a stretch at a time."""

import math
import re
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.channels import Channels
from driftline.recordings.clock import BINS_IN_A_CHUNK, DEFAULT_WIDTH, ON_EDGE, Block, Clock
from driftline.recordings.contents import FASTEST_HZ, Faults, Series
from driftline.recordings.coverage import worth_keeping
from driftline.recordings.timestamps import LONGEST_STEP, clean_times

ON_GRID = 0.05  # A stored bin this close to its place, in steps, has a rounded timestamp.
FINEST_KEPT = 0.01  # Finer bins are widened unless the study asks for them.
VALUES_AT_ONCE = 1 << 22
NO_VALUE = -(2**15), 2**16 - 1, -(2**31), 2**32 - 1  # what an integer type has in place of NaN
WHOLE = 1e-3  # `conversion` is single precision, so counts come back only this close.


class SeriesBinner:
    """Counts are summed, and rates and power averaged, so that the stored width does not matter.

    A stored bin lasts until the next. One that lies off the grid is shared out by its overlap.
    """

    dtype = np.dtype(np.float32)

    def __init__(self, series: Series, width: float | None, faults: Faults) -> None:
        if series.rate > FASTEST_HZ and not series.is_waveform:
            raise InputError("data.signal is raw voltage. Name spikes or a binned series.")
        self.series, self.faults = series, faults
        self.columns, self.electrodes = series.columns, series.electrodes
        self.is_counts = _holds_counts(series)
        self.unit = "spikes" if self.is_counts else series.unit
        times, self.rows, step, mended = clean_times(series.times())
        faults["repeated or unknown timestamps in the signal"] += mended
        self.factor = _steps_in_a_bin(step, width, series.is_waveform)
        # Where the stored bins allow it, edges lie at multiples of the width, as for spike times.
        before = times[0] / step
        lead = round(before) % self.factor if abs(before - round(before)) < ON_GRID else 0
        starts = (times - times[0]) / step + lead
        self.starts = np.where(np.abs(starts - starts.round()) < ON_GRID, starts.round(), starts)
        bins = math.ceil((self.starts[-1] + 1) / self.factor)
        self.clock = Clock(float(times[0] - lead * step), step * self.factor, bins)
        self.clock.check_size(series.columns)
        self.kept = np.ones(series.columns, dtype=bool)

    def blocks(self, channels: Channels) -> Iterator[Block]:
        """A NaN spoils its bin, unless its channel has so many that it is better left silent.

        That is known only at the end, and the blocks then come again without it.
        """
        known = []
        for block, unknown in self._blocks(channels):
            known.append(np.packbits(~unknown & self._whole[block.bins, None], axis=1))
            yield block
        by_eight = (np.unpackbits(each[None], axis=0) for each in np.vstack(known).T)
        observed = np.vstack([np.packbits(each, axis=1) for each in by_eight])[: self.columns]
        self.kept, shared = worth_keeping(observed)
        self._known = np.unpackbits(shared, count=self.clock.bins).astype(bool)
        if observed[~self.kept].any():
            yield from (block for block, _ in self._blocks(channels))

    def observed(self) -> Array:
        """Once all blocks are read."""
        self.faults["bins in gaps of the signal"] += int((~self._whole[1:-1]).sum())
        self.faults["bins with NaN in the signal"] += int((self._whole & ~self._known).sum())
        return self._known

    @property
    def _whole(self) -> Array:
        return self._filled > self.factor - ON_EDGE

    def _blocks(self, channels: Channels) -> Iterator[tuple[Block, Array]]:
        """Each with its (bin, column) that hold a NaN."""
        order = np.concatenate(list(channels.values()))
        firsts = np.cumsum([0, *map(len, channels.values())])[:-1]
        at_once = max(VALUES_AT_ONCE // (self.factor * self.columns), 1)
        self._filled = np.zeros(self.clock.bins)
        for first in range(0, self.clock.bins, BINS_IN_A_CHUNK):
            stop = min(first + BINS_IN_A_CHUNK, self.clock.bins)
            chunks = [self._sum(a, min(a + at_once, stop)) for a in range(first, stop, at_once)]
            unknown = np.isnan(values := np.concatenate(chunks))
            values[unknown | ~self.kept] = 0
            values = values[:, order]
            if len(firsts) < len(order):
                values = np.add.reduceat(values, firsts, axis=1)
            yield Block(slice(first, stop), slice(None), values), unknown

    def _sum(self, first: int, stop: int) -> Array:
        edges = first * self.factor - LONGEST_STEP, stop * self.factor
        low, high = np.searchsorted(self.starts, edges)
        if low == high:
            return np.zeros((stop - first, self.columns), self.dtype)
        starts, rows = self.starts[low:high], self.rows[low:high]
        lengths = np.diff(self.starts[low : high + 1], append=np.inf)[: high - low]
        lengths[lengths > LONGEST_STEP] = 1
        bins = (starts // self.factor).astype(np.int64) + np.arange(3)[:, None]  # It can touch 3.
        ends = np.minimum(starts + lengths, (bins + 1) * self.factor)
        overlaps = ends - np.maximum(starts, bins * self.factor)
        which, samples = np.nonzero((overlaps > 0) & (bins >= first) & (bins < stop))
        bins, overlaps = bins[which, samples], overlaps[which, samples]

        values = self.series.values(slice(rows.min(), rows.max() + 1))[rows - rows.min()]
        np.add.at(self._filled, bins, overlaps)
        values = np.where(_is_known(values, self.series), values, np.nan).astype(
            np.float32, copy=False
        )
        if self.is_counts and not (np.abs(values - values.round()) >= WHOLE).any():
            values = values.round()
        shares = overlaps / (lengths[samples] if self.is_counts else self.factor)
        shape = stop - first, len(starts)
        return coo_array((shares.astype(np.float32), (bins - first, samples)), shape) @ values


def _is_known(values: Array, series: Series) -> Array:
    """A waveform may clip at those values."""
    return np.isfinite(values) & (series.is_waveform or ~np.isin(values, NO_VALUE, kind="sort"))


def _holds_counts(series: Series) -> bool:
    """By its unit or else its first values, as an ElectricalSeries must say volts."""
    unit = series.unit.lower()
    if series.is_waveform or re.search(r"hz|(/|per )\s*s", unit):
        return False
    if "spike" in unit or "count" in unit:
        return True
    values = series.values(slice(VALUES_AT_ONCE // 4 // series.columns + 1))
    values = values[_is_known(values, series)]
    if 0 < np.abs(values).max(initial=0) < 1 - WHOLE:  # Power in V² is all close to zero.
        return False
    return bool((values > -WHOLE).all() and (np.abs(values - values.round()) < WHOLE).all())


def _steps_in_a_bin(step: float, width: float | None, is_waveform: bool) -> int:
    if width is None:
        return 1 if is_waveform or step > 0.99 * FINEST_KEPT else round(DEFAULT_WIDTH / step)
    factor = round(width / step)
    if factor < 1 or abs(width / step - factor) > 0.02:
        lowest = max(int(width / step) - 1, 1)
        multiples = ", ".join(f"{1000 * step * (lowest + n):.4g}" for n in range(3))
        raise InputError(
            f"its {1000 * step:.4g} ms bins do not divide {1000 * width:g} ms. "
            f"Set protocol.bin_ms to a multiple of them, such as {multiples}."
        )
    return factor
