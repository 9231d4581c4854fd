"""Random changes that imitate drift."""

import torch
from torch import Tensor

from driftline.training.settings import Augmentation
from driftline.training.streams import Streams


def augmented(x: Tensor, sizes: Augmentation, streams: Streams) -> Tensor:
    """Of (member, trial, bin, channel). All but the noise hold for a channel's whole trial."""
    (trials, bins, channels), x = x.shape[1:], x.clone()
    if sizes.gain_sd:
        x *= (sizes.gain_sd * streams.normal(trials, 1, channels)).exp()
    if sizes.offset_sd:
        x += sizes.offset_sd * streams.normal(trials, 1, channels)
    if sizes.trend_sd:
        ramp = torch.linspace(-1, 1, bins, device=x.device)[:, None]
        x.addcmul_(streams.normal(trials, 1, channels), ramp, value=sizes.trend_sd)
    if sizes.noise_sd:
        x.add_(streams.normal(trials, bins, channels), alpha=sizes.noise_sd)
    if sizes.dropped_share:
        x *= streams.uniform(trials, 1, channels) >= sizes.dropped_share
    return x
