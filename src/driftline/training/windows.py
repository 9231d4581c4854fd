"""Networks that read a window of past bins: crops to train on, and decoding in batch or streaming.

Before a segment's first bin, a window holds zeros.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.streams import Streams, take

# From (member, window, bin, channel) to (member, window, bin, output), for the last `hop` bins.
Network = Callable[[Tensor], Tensor]
VALUES_AT_ONCE = 1 << 18


def bins_in(milliseconds: float, bin_s: float) -> int:
    return max(round(milliseconds / 1000 / bin_s), 2)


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
            gap = np.zeros_like(by_day[0], shape=(length - 1, *by_day[0].shape[1:]))
            return np.concatenate(
                [each for day, span in spans for each in (gap, by_day[day][span])]
            )

        last_bins = np.flatnonzero(joined(ends))
        if not len(last_bins):
            raise DeclinedError("it has no bin to train on")
        self.count, self._ends = len(last_bins), torch.tensor(last_bins, device=device)
        self._arrays = [
            torch.tensor(joined(each), device=device) for each in zip(*arrays, strict=True)
        ]
        self._offsets = torch.arange(1 - length, 1, device=device)

    def draw(self, streams: Streams, batch: int) -> list[Tensor]:
        """Each array's (member, window, bin, width)."""
        rows = self._ends[streams.integers(self.count, batch)][..., None] + self._offsets
        return [take(array, rows) for array in self._arrays]


def draw_evenly(sets: Sequence[Crops], streams: Streams, each: int) -> list[Tensor]:
    """One batch, with that many windows from each set in turn."""
    drawn = zip(*(crops.draw(streams, each) for crops in sets), strict=True)
    return [torch.cat(tensors, dim=1) for tensors in drawn]


def labelled_crops(
    model: Bundle,
    days: Sequence[Part],
    length: int,
    device: str,
    with_counts: bool = False,
    or_not: bool = False,
) -> Crops:
    """Of scaled inputs, scaled labels and their weights; and, on request, raw counts.

    They end on a labelled bin or, with `or_not`, anywhere in the windows.
    """
    arrays = [
        [frontend.inputs(model, day), *known(frontend.scaled_labels(model, day), day.labelled)]
        + ([frontend.counts(model, day)] if with_counts else [])
        for day in days
    ]
    return Crops(
        days, arrays, [day.in_window if or_not else day.labelled for day in days], length, device
    )


def known(labels: Array, usable: Array) -> tuple[Array, Array]:
    """Labels with zero for NaN, and a column of weights that is one where they count."""
    return np.where(usable[:, None], labels, np.float32(0)), usable[:, None].astype(np.float32)


def weighted_error(outputs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Each member's mean squared error over the bins whose weight is one."""
    errors = (outputs - labels).square().mean(dim=-1, keepdim=True) * weights
    return errors.flatten(1).sum(dim=1) / weights.flatten(1).sum(dim=1).clamp_min(1)


@dataclass(frozen=True)
class Reader:
    """A window ends every `hop` bins. If that is over one, the network must itself be causal."""

    network: Network
    length: int
    context: Context
    hop: int = 1

    def decode(self, inputs: Array, part: Part) -> Array:
        """From (time, channel) to (member, time, output)."""
        members, pieces = len(self.context.seeds), []
        at_once = max(VALUES_AT_ONCE // (self.length * inputs.shape[1] * members), 1)
        for start, stop in part.segments:
            padding = (self.length - self.hop, -(stop - start) % self.hop)
            padded = np.pad(inputs[start:stop], (padding, (0, 0)))
            windows = torch.tensor(padded, device=self.context.device).unfold(
                0, self.length, self.hop
            )
            decoded = np.concatenate([self._apply(each) for each in windows.mT.split(at_once)], 1)
            pieces.append(decoded[:, : stop - start])
        outputs = np.zeros((members, len(inputs), pieces[0].shape[2]), np.float32)
        outputs[:, part.valid] = np.concatenate(pieces, axis=1)
        return outputs

    def stream(self) -> frontend.Step:
        """From each bin (channel,) to (member, output)."""
        window, seen = np.zeros(0), 0

        def step(inputs: Array) -> Array:
            nonlocal window, seen
            if not seen:
                window = np.zeros((self.length, len(inputs)), np.float32)
            if not (place := seen % self.hop):
                window = np.roll(window, -self.hop, axis=0)
            window[place - self.hop], seen = inputs, seen + 1
            return self._apply(torch.tensor(window[None], device=self.context.device))[:, place]

        return step

    @torch.no_grad()
    def _apply(self, windows: Tensor) -> Array:
        outputs = self.network(windows.expand(len(self.context.seeds), -1, -1, -1))
        return outputs.flatten(1, 2).cpu().numpy()
