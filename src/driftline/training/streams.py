"""Random draws for a stack of models. Each seed has its own stream; axis 0 is the member."""

import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from driftline.training.sizes import Sizes

MASKS_DRAWN = 2048
ALL_BITS = -(2**63), None  # the bounds of a 64-bit draw


class Streams:
    def __init__(self, seeds: Sequence[int], device: str, purpose: str, cases: int = 1) -> None:
        """Streams with another `purpose` are independent of these, even for the same seeds.

        A stack's `cases` share each seed's draws, as they would if trained apart. So the number
        of kernels does not grow with them.
        """
        self.device, self._cases = device, cases
        mixed = (np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]) for seed in seeds)
        self.generators = [
            torch.Generator(device).manual_seed(int(each.generate_state(1)[0])) for each in mixed
        ]

    def uniform(self, *shape: int) -> Tensor:
        return self.for_members(self._draw(shape, torch.float32, Tensor.uniform_))

    def normal(self, *shape: int) -> Tensor:
        return self.for_members(self._draw(shape, torch.float32, Tensor.normal_))

    def weights(self, inputs: int, *shape: int) -> Tensor:
        """A layer's first, drawn as torch's own layers draw theirs."""
        return (2 * self.uniform(*shape) - 1) / inputs**0.5

    def integers(self, below: int | Sizes, *shape: int) -> Tensor:
        bound = below.each if isinstance(below, Sizes) else below
        if isinstance(bound, Tensor):
            return self.integers(2**62, *shape) % bound.view(-1, *[1] * len(shape))
        return self.for_members(self._draw(shape, torch.int64, Tensor.random_, bound))

    def samples(self, arrays: Sequence[Tensor], count: int) -> list[Tensor]:
        """The same random rows of each, with replacement: from (row, …) to (member, count, …)."""
        rows = self.integers(len(arrays[0]), count)
        return [
            take(each.reshape(len(each), -1), rows).view(*rows.shape, *each.shape[1:])
            for each in arrays
        ]

    def batches(self, samples: int | Sizes, size: int) -> Tensor:
        """One shuffled epoch of whole batches: indices of shape (step, member, sample).

        A member with fewer samples than the others has its padding last.
        """
        most = samples.most if isinstance(samples, Sizes) else samples
        size, places = min(size, most), self.uniform(most)
        for members, count in samples.runs if isinstance(samples, Sizes) else ():
            places[members, count:].fill_(torch.inf)
        order = places.argsort(dim=1, stable=True)
        return order[:, : most // size * size].unflatten(1, (-1, size)).transpose(0, 1)

    def dropout(self, rate: float, *shape: int) -> Tensor:
        count = math.prod(shape)
        words = self._draw((-(-count // 8),), torch.int64, Tensor.random_, *ALL_BITS)
        return self.for_members(dropout_factors(words, count, rate).unflatten(1, shape))

    def for_members(self, by_seed: Tensor) -> Tensor:
        return by_seed.expand(self._cases, *by_seed.shape).flatten(0, 1)

    def _draw(
        self, shape: tuple[int, ...], dtype: torch.dtype, fill: Callable[..., Tensor], *bounds: Any
    ) -> Tensor:
        values = torch.empty(len(self.generators), *shape, dtype=dtype, device=self.device)
        for row, generator in zip(values, self.generators, strict=True):
            fill(row, *bounds, generator=generator)
        return values


class ChannelMasks:
    """Zeroes a fixed number of random channels in each sample.

    Choosing the channels costs more than a layer of the network, so masks are drawn once and
    each sample picks one of them.
    """

    def __init__(self, streams: Streams, channels: int, share: float) -> None:
        self._streams, seeds = streams, len(streams.generators)
        order = streams.uniform(MASKS_DRAWN, channels)[:seeds].argsort(dim=2, stable=True)
        self._masks = (order >= round(share * channels)).float().flatten(0, 1)
        first_rows = MASKS_DRAWN * torch.arange(seeds, device=streams.device)
        self._first_rows = streams.for_members(first_rows[:, None])

    def __call__(self, inputs: Tensor) -> Tensor:
        """Mask inputs of shape (member, sample, channel)."""
        picks = self._streams.integers(MASKS_DRAWN, inputs.shape[1])
        return take(self._masks, picks + self._first_rows).mul_(inputs)


def dropout_factors(words: Tensor, count: int, rate: float) -> Tensor:
    """Factors that drop at `rate`, rounded to 1/256, and keep the mean at one.

    One 64-bit draw serves eight factors, which is several times faster than `bernoulli_`.
    """
    threshold = round(256 * rate)
    return words.view(torch.uint8)[..., :count].ge_(threshold).float().mul_(256 / (256 - threshold))


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Rows `indices[m]` for each member m, from (sample, width) or (member, sample, width)."""
    if values.dim() == 3:
        members, samples = values.shape[:2]
        indices = indices + samples * torch.arange(members, device=values.device)[:, None]
        values = values.flatten(0, 1)
    return values.index_select(0, indices.flatten()).unflatten(0, indices.shape)
