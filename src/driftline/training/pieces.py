"""Trial windows as rows of equal length, for networks that read a whole trial at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.part import Part, spans_of

BINS_AT_ONCE = 4096


@dataclass(frozen=True)
class Pieces:
    """A window is one piece, unless it has a gap or is too long. Padding comes last."""

    part: Part
    windows: Array  # (piece,): which window it is of
    bins: Array  # (piece, place); meaningless in the padding
    inside: Array  # (piece, place): false in the padding

    @classmethod
    def of(cls, part: Part, longest: int) -> "Pieces":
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

    def only(self, kept: Array | slice) -> "Pieces":
        return Pieces(self.part, self.windows[kept], self.bins[kept], self.inside[kept])

    def in_batches(self, size: int = 0) -> Iterator["Pieces"]:
        """Of `size` pieces or, by default, of about `BINS_AT_ONCE` bins."""
        size = size or max(BINS_AT_ONCE // self.bins.shape[1], 1)
        return (self.only(slice(first, first + size)) for first in range(0, len(self), size))

    def for_members(
        self, values: Array, members: int, device: str, length: int = 0, width: int = 0
    ) -> list[Tensor]:
        """The rows, and a column that is zero in their padding, alike for every member."""
        both = self.rows(values, length, width), self.rows(self.part.valid[:, None], length)
        return [torch.tensor(each, device=device).expand(members, -1, -1, -1) for each in both]

    def rows(self, values: Array, length: int = 0, width: int = 0) -> Array:
        """From (time, width) to (piece, place, width), with zeros up to any greater size."""
        count, places, own = *self.bins.shape, values.shape[1]
        rows = np.zeros((count, max(length, places), max(width, own)), np.float32)
        rows[:, :places, :own][self.inside] = values[self.bins[self.inside]]
        return rows

    def in_time(self, rows: Array) -> Array:
        """From (member, piece, place, width) to (member, time, width), zero between the windows."""
        values = np.zeros((len(rows), len(self.part.signal), rows.shape[3]), np.float32)
        values[:, self.bins[self.inside]] = rows[:, :, : self.bins.shape[1]][:, self.inside]
        return values

    def by_window(self, values: Array) -> Array:
        """From (member, piece, width) to (member, window, width): means, weighted by length."""
        sizes, firsts = self.inside.sum(axis=1), np.unique(self.windows, return_index=True)[1]
        sums = np.add.reduceat(values * sizes[:, None], firsts, axis=1)
        return sums / np.add.reduceat(sizes, firsts)[:, None]


def time_mean(values: Tensor, inside: Tensor) -> Tensor:
    """Over the bins of (member, piece, place, width), which must be zero in the padding."""
    return values.sum(dim=2) / inside.sum(dim=2)
