"""A linear read-in, an LSTM and a linear head. Members run over networks, and then over seeds."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.steady import MOST_NETWORKS
from driftline.part import Part
from driftline.training import lstm
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.streams import Streams
from driftline.training.windows import Crops

WARM_UP = 8  # A crop's first eighth only fills the state.


def member_streams(model: Bundle, context: Context, purpose: str) -> Streams:
    seeds = [MOST_NETWORKS * s + n for n in range(model.info["networks"]) for s in context.seeds]
    return Streams(seeds, context.device, purpose)


def states(layers: Layers, x: Tensor) -> Tensor:
    """From (member, crop, bin, channel)."""
    return lstm.hidden_states(layers, layers.linear("read_in", x))[0]


def outputs(layers: Layers, x: Tensor) -> Tensor:
    return layers.linear("out", states(layers, x))


def unlabelled_crops(
    model: Bundle, days: Sequence[Part], inputs: Sequence[Array], device: str
) -> Crops:
    """Of inputs, and weights that are one where a bin was observed."""
    arrays = [[x, day.valid[:, None].astype("f4")] for x, day in zip(inputs, days, strict=True)]
    return Crops(days, arrays, [day.valid for day in days], model.info["crop"], device)


def warmed(x: Tensor) -> Tensor:
    return x[:, :, x.shape[2] // WARM_UP :]


def moments(values: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Each member's mean (member, 1, width) and covariance, over its crops' weighted bins."""
    values, weights = values.flatten(1, 2), weights.flatten(1, 2)
    weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    centred = values - (mean := weights.mT @ values)
    return mean, (centred * weights).mT @ centred


def loaded(matrices: Tensor, amount: float) -> Tensor:
    """With this added to each diagonal."""
    return matrices + amount * torch.eye(matrices.shape[-1], device=matrices.device)
