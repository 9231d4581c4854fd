"""Random draws with a leading seed axis."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from driftline.nn.lengths import Lengths

ALL_BITS = -(2**63), None  # the bounds of a 64-bit draw


class Generators:
    """A `torch.Generator` for each seed, so that no seed's draws depend on the others."""

    def __init__(self, seeds: Sequence[int], device: str, purpose: str, cases: int = 1) -> None:
        """Generators with another `purpose` are independent of these, even for the same seeds.

        A stack's `cases` share each seed's draws, as they would if trained apart. So the number
        of kernels does not grow with them.
        """
        self.seeds, self.device, self.members = seeds, device, cases * len(seeds)
        self._cases, self._is_paused = cases, False
        mixed = (np.random.SeedSequence([seed, zlib.crc32(purpose.encode())]) for seed in seeds)
        self._generators = [
            torch.Generator(device).manual_seed(int(each.generate_state(1)[0])) for each in mixed
        ]

    def uniform(self, *shape: int) -> Tensor:
        return self.for_members(self._draw(shape, torch.float32, Tensor.uniform_))

    def normal(self, *shape: int) -> Tensor:
        return self.for_members(self._draw(shape, torch.float32, Tensor.normal_))

    def zeros(self, *shape: int) -> Tensor:
        return torch.zeros(self.members, *shape, device=self.device)

    def parameter(self, *shape: int, fan_in: int) -> nn.Parameter:
        """Uniform within ±1/√fan_in, as torch's own layers start."""
        return nn.Parameter((2 * self.uniform(*shape) - 1) / fan_in**0.5)

    def integers(self, below: int | Lengths, *shape: int) -> Tensor:
        bound = below.each if isinstance(below, Lengths) else below
        if isinstance(bound, Tensor):
            return self.integers(2**62, *shape) % bound.view(-1, *[1] * len(shape))
        return self.for_members(self._draw(shape, torch.int64, Tensor.random_, bound))

    def sample(self, tensors: Sequence[Tensor], count: int) -> list[Tensor]:
        """The same random rows of each, with replacement: from (row, …) to (seed, count, …)."""
        rows = self.integers(len(tensors[0]), count)
        return [
            take(each.reshape(len(each), -1), rows).view(*rows.shape, *each.shape[1:])
            for each in tensors
        ]

    def batches(self, samples: int | Lengths, size: int) -> Tensor:
        """One shuffled epoch of whole batches: indices of shape (step, seed, sample).

        A member with fewer samples than the others has its padding last.
        """
        most = samples.most if isinstance(samples, Lengths) else samples
        size, places = min(size, most), self.uniform(most)
        for members, count in samples.runs if isinstance(samples, Lengths) else ():
            places[members, count:].fill_(torch.inf)
        order = places.argsort(dim=1, stable=True)
        return order[:, : most // size * size].unflatten(1, (-1, size)).transpose(0, 1)

    def dropout_mask(self, rate: float, *shape: int) -> Tensor:
        count = math.prod(shape)
        words = self._draw((-(-count // 8),), torch.int64, Tensor.random_, *ALL_BITS)
        return self.for_members(dropout_factors(words, count, rate).unflatten(1, shape))

    def for_members(self, by_seed: Tensor) -> Tensor:
        if self._cases == 1:
            return by_seed
        return by_seed.expand(self._cases, *by_seed.shape).flatten(0, 1)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Draws nothing meanwhile, for a network whose weights are about to be loaded."""
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False

    def state_dict(self) -> dict[str, Tensor]:
        return {str(index): each.get_state() for index, each in enumerate(self._generators)}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        for index, each in enumerate(self._generators):
            each.set_state(state[str(index)])

    def __deepcopy__(self, memo: object) -> "Generators":
        """A copied module, such as a teacher, must not repeat the original's draws."""
        return self

    def _draw(
        self, shape: tuple[int, ...], dtype: torch.dtype, fill: Callable[..., Tensor], *bounds: Any
    ) -> Tensor:
        values = torch.empty(len(self.seeds), *shape, dtype=dtype, device=self.device)
        if self._is_paused:
            return values.zero_()
        for row, generator in zip(values, self._generators, strict=True):
            fill(row, *bounds, generator=generator)
        return values


def dropout_factors(words: Tensor, count: int, rate: float) -> Tensor:
    """Factors that drop at `rate`, rounded to 1/256, and keep the mean at one.

    One 64-bit draw serves eight factors, which is several times faster than `bernoulli_`.
    """
    threshold = round(256 * rate)
    return words.view(torch.uint8)[..., :count].ge_(threshold).float().mul_(256 / (256 - threshold))


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Rows `indices[s]` for each seed s, from (sample, width) or (seed, sample, width)."""
    if values.dim() == 3:
        members, samples = values.shape[:2]
        indices = indices + samples * torch.arange(members, device=values.device)[:, None]
        values = values.flatten(0, 1)
    return values.index_select(0, indices.flatten()).unflatten(0, indices.shape)
