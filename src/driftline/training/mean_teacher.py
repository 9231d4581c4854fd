"""A teacher whose weights are the running mean of its student's."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from driftline.nn.lengths import RaggedEpoch


class MeanTeacher(nn.Module):
    """UnSPC Eq. 1: the teacher copies the student for `warm_up` steps, and then averages it."""

    def __init__(self, student: nn.Module, warm_up: int, epoch: RaggedEpoch | None = None) -> None:
        super().__init__()
        self.student: Any = student
        self.teacher: Any = deepcopy(student).requires_grad_(False).eval()
        self._epoch = epoch or RaggedEpoch()
        self._means = self._epoch.split([*self.teacher.parameters()])
        self._latest = self._epoch.split([*student.parameters()])
        self._buffers_to_copy = [*zip(self.teacher.buffers(), student.buffers(), strict=True)]
        self._counts = np.full(len(self._means), -warm_up)  # on the CPU, to avoid a synchronisation
        self.register_buffer("counts", torch.from_numpy(self._counts))

    def update(self) -> None:
        """Call after each of the student's steps."""
        for block in self._epoch.active:
            self._counts[block] += 1
            share = 1 / (max(int(self._counts[block]), 0) + 1)
            torch._foreach_lerp_(self._means[block], self._latest[block], share)
        for own, latest in self._buffers_to_copy:
            own.copy_(latest)


@contextmanager
def in_mode(module: nn.Module, training: bool) -> Iterator[None]:
    """Switches its dropout on or off for a while."""
    before = module.training
    module.train(training)
    yield
    module.train(before)
