"""The loop of the methods that align the static network's features to a new day."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import frontend, resuming
from driftline.training.context import Context
from driftline.training.optimiser import Adam
from driftline.training.settings import FineTuning
from driftline.training.stack import Case, Stack

S = TypeVar("S", bound=FineTuning)


class Batch(NamedTuple):
    """Equally many samples from each day, as (member, sample, width)."""

    source: Tensor
    labels: Tensor
    target: Tensor


def both_days(model: Bundle, day: Part, context: Context) -> tuple[Bundle, dict[str, Array]]:
    """The model rescaled to the new day; the source's inputs and labels, and the day's inputs."""
    rescaled = frontend.scaled_on(model, [day])
    source, labels = frontend.samples(model, context.source)
    target = frontend.inputs(rescaled, day)[day.in_window]
    return rescaled, {"source": source, "labels": labels, "target": target}


def prepare(model: Bundle, day: Part, settings: S, context: Context) -> Case[S]:
    rescaled, samples = both_days(model, day, context)
    return Case.passing_over(
        len(samples["target"]), settings.adapt_batch, rescaled, settings, samples
    )


class FineTuner:
    """The network starts from the source model, behind the new day's own scaling."""

    def __init__(self, stack: Stack[FineTuning]) -> None:
        self._stack, self.network, settings = stack, stack.network(), stack.settings
        self.optimiser = Adam(
            self.network.parameters, settings.adapt_rate, settings.adapt_decay, pace=stack.pace
        )

    def batches(self, *other_state: Tensor) -> Iterator[Batch]:
        """For a fixed number of passes over the new day: no label of it picks an epoch."""
        stack, streams = self._stack, self._stack.streams
        source, labels, target = (stack.samples[name] for name in Batch._fields)
        state = [*self.optimiser.state, *other_state]
        for _ in resuming.epochs(stack.settings.adapt_epochs, stack.context, streams, state):
            rows = streams.batches(target.sizes, stack.batch)
            for step in stack.pace.epoch():
                drawn = streams.integers(source.sizes, stack.batch)
                yield Batch(source[drawn], labels[drawn], target[rows[step]])

    def features(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """Of several batches in one pass, with dropout."""
        joined = self.network.features(torch.cat(inputs, dim=1), self._stack.streams)
        return joined.split([each.shape[1] for each in inputs], dim=1)
