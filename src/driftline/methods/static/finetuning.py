"""What the methods share that align the static network's features to a new day."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from driftline.methods.interface import Array, Context, Part
from driftline.methods.static.model import MlpModel
from driftline.nn import MLP
from driftline.settings.training import FineTuning
from driftline.training import Adam, Case, Stack

S = TypeVar("S", bound=FineTuning)


class Batch(NamedTuple):
    """Equally many samples from each day, as (seed, sample, width)."""

    source: Tensor
    labels: Tensor
    target: Tensor


def both_days(model: MlpModel, day: Part, context: Context) -> tuple[MlpModel, dict[str, Array]]:
    """The model rescaled to the new day; the source's inputs and labels, and the day's inputs."""
    rescaled, (source, labels) = model.rescaled(day), model.samples(context.source)
    target = rescaled.inputs(day)[day.in_window]
    return rescaled, {"source": source, "labels": labels, "target": target}


def prepare(model: MlpModel, day: Part, settings: S, context: Context) -> Case[MlpModel, S]:
    rescaled, samples = both_days(model, day, context)
    count = len(samples["target"])
    return Case(rescaled, settings, samples, min(settings.adapt_batch, count), count)


def set_up(stack: Stack[MlpModel, FineTuning]) -> tuple[MLP, Adam]:
    """The source's network in training mode, and its optimiser."""
    network, settings = stack.model.load(stack.rng).train(), stack.settings
    rates = settings.adapt_rate, settings.adapt_decay
    return network, Adam(network.parameters(), *rates, epoch=stack.epoch)


def batches(stack: Stack[MlpModel, FineTuning]) -> Iterator[Batch]:
    """One pass over the new day, beside random source samples."""
    source, labels, target = stack.samples.values()
    rows = stack.rng.batches(target.lengths, stack.batch)
    for step in stack.epoch:
        drawn = stack.rng.integers(source.lengths, stack.batch)
        yield Batch(source[drawn], labels[drawn], target[rows[step]])


def features_of(network: MLP, *inputs: Tensor) -> tuple[Tensor, ...]:
    """The features of several batches, from one pass."""
    return network.features(torch.cat(inputs, dim=1)).split([x.shape[1] for x in inputs], dim=1)
