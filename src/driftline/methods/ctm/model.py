"""The machine as published: linear tokens, and its own loss."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from driftline.methods.ctm import CtmSettings
from driftline.methods.ctm.machine import ThoughtMachine
from driftline.methods.trial_classifier import TrialClassifier, across_channels
from driftline.nn import Generators, Linear
from driftline.training.losses import cross_entropy


class Ctm(nn.Module):
    def __init__(self, channels: int, classes: int, settings: CtmSettings, rng: Generators) -> None:
        super().__init__()
        self.read_in = Linear(channels, settings.width, rng)
        self.machine = ThoughtMachine(settings, classes, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """From (seed, trial, bin, channel) to logits (seed, trial, tick, class)."""
        tokens = with_positions(self.read_in(across_channels(x, mask)))
        return self.machine(tokens, mask).logits


def with_positions(tokens: Tensor) -> Tensor:
    """Adds a sinusoidal position encoding."""
    bins, width = tokens.shape[2:]
    rates = 1e4 ** -(torch.arange(0, width, 2, device=tokens.device) / width)
    angles = torch.arange(bins, device=tokens.device)[:, None] * rates
    return tokens + torch.cat([angles.sin(), angles.cos()], dim=1)


def at_most_certain(outputs: Tensor) -> Tensor:
    """From logits (seed, trial, tick, class), the tick of least entropy."""
    entropy = cross_entropy(outputs.detach(), outputs.detach().softmax(dim=3))
    ticks = torch.arange(outputs.shape[2], device=outputs.device)
    return (outputs * (entropy.argmin(dim=2, keepdim=True) == ticks)[..., None]).sum(dim=2)


@dataclass(frozen=True, kw_only=True)
class CtmModel(TrialClassifier[Ctm]):
    settings: CtmSettings
    logits = staticmethod(at_most_certain)

    def build(self, rng: Generators) -> Ctm:
        return Ctm(self.inputs.width, self.classes, self.settings, rng)

    @staticmethod
    def loss(outputs: Tensor, one_hot: Tensor) -> Tensor:
        """The mean of the losses at the best tick and at the most certain."""
        best = cross_entropy(outputs, one_hot[:, :, None]).amin(dim=2)
        return (best + cross_entropy(at_most_certain(outputs), one_hot)) / 2
