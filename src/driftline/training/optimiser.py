"""Adam for stacked models, and a teacher that averages the student's weights."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from driftline.training import resuming
from driftline.training.context import Context
from driftline.training.mlp import Mlp
from driftline.training.settings import Optimised
from driftline.training.sizes import Pace
from driftline.training.streams import Streams

WARM_UP = 0.05  # of an annealed loop's steps


class Adam:
    """Torch's fused Adam. `torch.optim.Adam` would add seconds of imports to every job."""

    def __init__(
        self,
        parameters: list[Tensor],
        rate: float,
        decay: float = 0.0,
        ascends: bool = False,
        pace: Pace | None = None,
        decoupled: bool = False,  # as in AdamW
    ) -> None:
        self._decoupled = decoupled
        self.parameters = [parameter.requires_grad_() for parameter in parameters]
        self.rate, self._decay, self._ascends, self._pace = rate, decay, ascends, pace or Pace()
        self._values = self._pace.split(parameters)
        self._means = [[torch.zeros_like(each) for each in block] for block in self._values]
        self._squares = [[torch.zeros_like(each) for each in block] for block in self._values]
        self._steps = [[each.new_zeros(()) for each in block] for block in self._values]

    @property
    def state(self) -> list[Tensor]:
        """With the parameters."""
        blocks = self._values + self._means + self._squares + self._steps
        return [tensor for block in blocks for tensor in block]

    def step(self, losses: Tensor) -> None:
        """Descend on one loss for each member."""
        self.descend(self.gradients(losses))

    def gradients(self, losses: Tensor, keep_graph: bool = False) -> Sequence[Tensor]:
        """For these parameters alone: no other network's are computed."""
        return torch.autograd.grad(losses.sum(), self.parameters, retain_graph=keep_graph)

    def descend(self, gradients: Sequence[Tensor]) -> None:
        def working(blocks: list[list[Tensor]]) -> list[Tensor]:
            return [tensor for block in self._pace.working for tensor in blocks[block]]

        adam(
            working(self._values),
            working(self._pace.split([gradient.contiguous() for gradient in gradients])),
            working(self._means),
            working(self._squares),
            [],
            working(self._steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self.rate,
            decoupled_weight_decay=self._decoupled,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=self._ascends,
        )


def annealed_steps(
    count: int,
    optimiser: Adam,
    context: Context,
    streams: Streams,
    anneal: bool = True,
    other_state: Sequence[Tensor] = (),
) -> Iterator[int]:
    """A resumable loop in which the rate rises to the optimiser's, then falls along a cosine."""
    peak = optimiser.rate
    for step in resuming.epochs(count, context, streams, [*optimiser.state, *other_state]):
        if anneal:
            rise = min((step + 1) / (WARM_UP * count), 1)
            optimiser.rate = peak * rise * (1 + math.cos(math.pi * step / count)) / 2
        yield step


class TeacherStudent:
    """UnSPC Eq. 1: the teacher copies the student for `warm_up` steps, then is its running mean."""

    def __init__(
        self, network: Mlp, settings: Optimised, warm_up: int, pace: Pace | None = None
    ) -> None:
        self.student, self.teacher, self._pace = network.copy(), network.copy(), pace or Pace()
        self._optimiser = Adam(
            self.student.parameters, settings.learning_rate, settings.weight_decay, pace=self._pace
        )
        self._means = self._pace.split(self.teacher.parameters)
        self._latest = self._pace.split(self.student.parameters)
        self._steps_averaged = np.full(len(self._means), -warm_up)

    @property
    def state(self) -> list[Tensor]:
        counts = torch.from_numpy(self._steps_averaged)  # a view, so it can be restored
        return [*self._optimiser.state, *self.teacher.parameters, counts]

    def step(self, losses: Tensor) -> None:
        self._optimiser.step(losses)
        for block in self._pace.working:
            self._steps_averaged[block] += 1
            share = 1 / (max(int(self._steps_averaged[block]), 0) + 1)
            torch._foreach_lerp_(self._means[block], self._latest[block], share)
