"""Counts that may differ between the members of a stack, as days differ in length."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor


class Lengths:
    """Kept on both CPU and GPU, to avoid a synchronisation."""

    def __init__(self, by_member: Sequence[int], device: str) -> None:
        self.most = max(by_member)
        self.runs: list[tuple[slice, int]] = []  # neighbouring members of equal length
        for length, members in groupby(by_member):
            start = self.runs[-1][0].stop if self.runs else 0
            self.runs.append((slice(start, start + len(list(members))), length))
        self.each: int | Tensor = (
            torch.tensor(by_member, device=device) if self.runs[1:] else self.most
        )


class RaggedEpoch:
    """An epoch's steps. Members with fewer sit out the last ones, and optimisers skip them."""

    def __init__(self, steps: Lengths | None = None) -> None:
        self._runs = steps.runs if steps else [(slice(None), 1)]
        self.active = list(range(len(self._runs)))  # the blocks of members that take this step

    def __iter__(self) -> Iterator[int]:
        for step in range(max(steps for _, steps in self._runs)):
            self.active = [block for block, (_, steps) in enumerate(self._runs) if step < steps]
            yield step

    def split(self, tensors: Sequence[Tensor]) -> list[list[Tensor]]:
        """For each block, its views of the tensors."""
        return [[tensor.detach()[block] for tensor in tensors] for block, _ in self._runs]
