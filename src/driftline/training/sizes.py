"""Counts that may differ between the members of a stack, as days differ in length."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import torch
from torch import Tensor


class Sizes:
    """They are known on the host and on the device, so that neither waits for the other."""

    def __init__(self, by_member: Sequence[int], device: str) -> None:
        self.most = max(by_member)
        self.runs: list[tuple[slice, int]] = []  # neighbouring members of equal size
        for size, members in groupby(by_member):
            start = self.runs[-1][0].stop if self.runs else 0
            self.runs.append((slice(start, start + len(list(members))), size))
        self.each: int | Tensor = (
            torch.tensor(by_member, device=device) if self.runs[1:] else self.most
        )


class Pace:
    """Members with fewer steps in an epoch sit out its last ones. Optimisers skip them."""

    def __init__(self, steps: Sizes | None = None) -> None:
        self._runs = steps.runs if steps else [(slice(None), 1)]
        self.blocks = [members for members, _ in self._runs]
        self.working = list(range(len(self.blocks)))

    def epoch(self) -> Iterator[int]:
        for step in range(max(steps for _, steps in self._runs)):
            self.working = [block for block, (_, steps) in enumerate(self._runs) if step < steps]
            yield step

    def split(self, tensors: Sequence[Tensor]) -> list[list[Tensor]]:
        """For each block, its views of the tensors."""
        return [[tensor.detach()[block] for tensor in tensors] for block in self.blocks]
