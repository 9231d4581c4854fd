"""Tensors have the shape (member, sample, width)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.lfda import LfdaSettings
from driftline.methods.static.train import train
from driftline.part import Part
from driftline.training.augmentation import augmented
from driftline.training.context import Context
from driftline.training.losses import info_nce, mean_squared_error
from driftline.training.mlp import Mlp
from driftline.training.settings import Augmentation
from driftline.training.streams import Streams

UNCHANGED = Augmentation(**dict.fromkeys(vars(Augmentation()), 0.0))


def fit(source: Sequence[Part], settings: LfdaSettings, context: Context) -> Bundle:
    def loss(network: Mlp, x: Tensor, y: Tensor, streams: Streams) -> Tensor:
        features = network.features(drifted(x.repeat(1, 2, 1), settings, streams), streams)
        error = mean_squared_error(network.head(features), y.repeat(1, 2, 1))
        return error + settings.contrast_weight * info_nce(features, settings.temperature)

    return train(source, settings, context, loss)


def drifted(x: Tensor, settings: LfdaSettings, streams: Streams) -> Tensor:
    """Each channel may take another's value or fall to its mean; all get a gain and an offset."""
    shape = x.shape[1:]
    fate, shift = streams.uniform(*shape), 1 + streams.integers(max(shape[1] - 1, 1), shape[0], 1)
    others = x.gather(2, (torch.arange(shape[1], device=x.device) + shift) % shape[1])
    x = torch.where(fate < settings.swapped_share, others, x) * (fate < 1 - settings.dropped_share)
    sizes = replace(UNCHANGED, gain_sd=settings.gain_sd, offset_sd=settings.offset_sd)
    return augmented(x[:, :, None], sizes, streams)[:, :, 0]
