"""Random changes that imitate drift."""

import torch
from torch import Tensor

from driftline.nn import Generators
from driftline.settings.training import Augmentation


def augmented(x: Tensor, drift: Augmentation, rng: Generators) -> Tensor:
    """Drift on (seed, trial, bin, channel). All but the noise hold for a channel's whole trial."""
    (trials, bins, channels), x = x.shape[1:], x.clone()
    if drift.gain_sd:
        x *= (drift.gain_sd * rng.normal(trials, 1, channels)).exp()
    if drift.offset_sd:
        x += drift.offset_sd * rng.normal(trials, 1, channels)
    if drift.trend_sd:
        ramp = torch.linspace(-1, 1, bins, device=x.device)[:, None]
        x.addcmul_(rng.normal(trials, 1, channels), ramp, value=drift.trend_sd)
    if drift.noise_sd:
        x.add_(rng.normal(trials, bins, channels), alpha=drift.noise_sd)
    if drift.dropped_share:
        x *= rng.uniform(trials, 1, channels) >= drift.dropped_share
    return x
