"""Batches of random windows of consecutive bins. Before a segment's first bin they hold zeros."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.nn import Generators, take
from driftline.part import Part
from driftline.preprocessing import LabelScaler


class Crops:
    """Arrays of (time, width) on the device, from which windows are drawn at random."""

    def __init__(
        self,
        days: Sequence[Part],
        arrays: Sequence[Sequence[Array]],
        ends: Sequence[Array],
        length: int,
        device: str,
    ) -> None:
        """Each day has its arrays, and a mask of the bins that a window may end on."""
        spans = [(index, slice(*span)) for index, day in enumerate(days) for span in day.segments]

        def joined(by_day: Sequence[Array]) -> Array:
            padding = np.zeros_like(by_day[0], shape=(length - 1, *by_day[0].shape[1:]))
            return np.concatenate([a for day, span in spans for a in (padding, by_day[day][span])])

        last_bins = np.flatnonzero(joined(ends))
        if not len(last_bins):
            raise DeclinedError("it has no bin to train on")
        self.count, self._ends = len(last_bins), torch.tensor(last_bins, device=device)
        self._arrays = [
            torch.tensor(joined(each), device=device) for each in zip(*arrays, strict=True)
        ]
        self._offsets = torch.arange(1 - length, 1, device=device)

    def draw(self, rng: Generators, batch: int) -> list[Tensor]:
        """Each array's (seed, crop, bin, width)."""
        rows = self._ends[rng.integers(self.count, batch)][..., None] + self._offsets
        return [take(array, rows) for array in self._arrays]


def draw_evenly(sets: Sequence[Crops], rng: Generators, each: int) -> list[Tensor]:
    """One batch, with that many windows from each set in turn."""
    drawn = zip(*(crops.draw(rng, each) for crops in sets), strict=True)
    return [torch.cat(tensors, dim=1) for tensors in drawn]


def labelled_crops(
    days: Sequence[Part],
    signals: Sequence[Sequence[Array]],
    labels: LabelScaler,
    length: int,
    device: str,
    end_anywhere: bool = False,
) -> Crops:
    """Crops of each day's `signals`, and then of each target's labels and weights.

    They end on a labelled bin, or else anywhere in the trial windows.
    """
    arrays, ends = [[*each] for each in signals], []
    for own, day in zip(arrays, days, strict=True):
        known = [task.labelled for task in day.tasks.values()]
        own += (each for pair in map(weighted, labels.by_target(day), known) for each in pair)
        ends.append(day.in_window if end_anywhere else np.any(known, axis=0))
    return Crops(days, arrays, ends, length, device)


def weighted(labels: Array, usable: Array) -> tuple[Array, Array]:
    """Labels with zero for NaN, and a column of weights that is one where they count."""
    return np.where(usable[:, None], labels, np.float32(0)), usable[:, None].astype(np.float32)
