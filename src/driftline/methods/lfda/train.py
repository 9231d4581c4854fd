"""Supervised and contrastive training on two views. Tensors are (seed, sample, width)."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.lfda import LfdaSettings
from driftline.methods.static import train as static
from driftline.methods.static.model import MlpModel
from driftline.nn import MLP, Generators
from driftline.settings.training import Augmentation
from driftline.training.augmentation import augmented
from driftline.training.losses import info_nce, mean_squared_error

UNCHANGED = Augmentation(**dict.fromkeys(vars(Augmentation()), 0.0))


def fit(source: Sequence[Part], settings: LfdaSettings, context: Context) -> MlpModel:
    def loss(network: MLP, x: Tensor, y: Tensor, rng: Generators) -> Tensor:
        features = network.features(drifted(x.repeat(1, 2, 1), settings, rng))
        error = mean_squared_error(network.head(features), y.repeat(1, 2, 1))
        return error + settings.contrast_weight * info_nce(features, settings.temperature)

    return static.fit(source, settings, context, loss)


def drifted(x: Tensor, settings: LfdaSettings, rng: Generators) -> Tensor:
    """Each channel may take another's value or fall to its mean; all get a gain and an offset."""
    shape = x.shape[1:]
    fate, shift = rng.uniform(*shape), 1 + rng.integers(max(shape[1] - 1, 1), shape[0], 1)
    others = x.gather(2, (torch.arange(shape[1], device=x.device) + shift) % shape[1])
    x = torch.where(fate < settings.swapped_share, others, x) * (fate < 1 - settings.dropped_share)
    drift = replace(UNCHANGED, gain_sd=settings.gain_sd, offset_sd=settings.offset_sd)
    return augmented(x[:, :, None], drift, rng)[:, :, 0]
