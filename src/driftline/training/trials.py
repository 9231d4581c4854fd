"""Trial windows as rows of equal length, for networks that read a whole trial at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.context import Context
from driftline.part import Part, spans_of

BINS_AT_ONCE = 4096


@dataclass(frozen=True)
class PaddedTrials:
    """A window is one row, unless it has a gap or is too long. Padding comes last."""

    part: Part
    windows: Array  # (row,): which window it is of
    bins: Array  # (row, place); meaningless in the padding
    mask: Array  # (row, place): false in the padding

    @classmethod
    def of(cls, part: Part, longest: int) -> "PaddedTrials":
        valid, edges, found = part.valid, part.segments[:, 0], []
        for window, (start, stop) in enumerate(part.windows):
            cuts = edges[(edges > start) & (edges < stop)] - start
            for first, last in start + spans_of(valid[start:stop], cuts):
                marks = np.linspace(first, last, 1 - (first - last) // longest).astype(int)
                found += [(window, *span) for span in pairwise(marks)]
        windows, starts, stops = np.array(found).T
        bins = starts[:, None] + np.arange((stops - starts).max())
        return cls(part, windows, np.minimum(bins, stops[:, None] - 1), bins < stops[:, None])

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, kept: Array | slice) -> "PaddedTrials":
        return PaddedTrials(self.part, self.windows[kept], self.bins[kept], self.mask[kept])

    def batches(
        self, values: Array, context: Context, size: int = 0, length: int = 0, width: int = 0
    ) -> Iterator[list[Tensor]]:
        """Rows (seed, trial, bin, width) and their mask (…, 1), which is zero in the padding.

        A batch has `size` rows or, by default, about `BINS_AT_ONCE` bins.
        """
        size, valid = size or max(BINS_AT_ONCE // self.bins.shape[1], 1), self.part.valid[:, None]
        for some in (self[first : first + size] for first in range(0, len(self), size)):
            both = some.rows(values, length, width), some.rows(valid, length)
            tensors = (torch.tensor(each, device=context.device) for each in both)
            yield [each.expand(len(context.seeds), -1, -1, -1) for each in tensors]

    def rows(self, values: Array, length: int = 0, width: int = 0) -> Array:
        """From (time, width) to (row, place, width), with zeros up to any greater size."""
        count, places, own = *self.bins.shape, values.shape[1]
        rows = np.zeros((count, max(length, places), max(width, own)), np.float32)
        rows[:, :places, :own][self.mask] = values[self.bins[self.mask]]
        return rows

    def in_time(self, rows: Array) -> Array:
        """From (seed, row, place, width) to (seed, time, width), zero between the windows."""
        values = np.zeros((len(rows), len(self.part.signal), rows.shape[3]), np.float32)
        values[:, self.bins[self.mask]] = rows[:, :, : self.bins.shape[1]][:, self.mask]
        return values

    def by_window(self, values: Array) -> Array:
        """From (seed, row, width) to (seed, window, width): means, weighted by length."""
        lengths, firsts = self.mask.sum(axis=1), np.unique(self.windows, return_index=True)[1]
        sums = np.add.reduceat(values * lengths[:, None], firsts, axis=1)
        return sums / np.add.reduceat(lengths, firsts)[:, None]


def time_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over the bins of (seed, trial, bin, width), which must be zero in the padding."""
    return values.sum(dim=2) / mask.sum(dim=2)
