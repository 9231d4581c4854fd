"""DACTM: Eq. 1 and 4 to 16. A module that the settings leave out has no weights."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from driftline.methods.ctm.machine import ThoughtMachine
from driftline.methods.ctm.model import at_most_certain, with_positions
from driftline.methods.dactm import DactmSettings
from driftline.methods.dactm.stem import Stem
from driftline.methods.trial_classifier import TrialClassifier, across_channels
from driftline.nn import Dropout, Generators, Linear, TanhGate, feed_forward
from driftline.training.losses import cross_entropy

LEAST_VARIANCE = 0.05  # A channel that is silent in a trial has almost none of its own.


class Dactm(nn.Module):
    def __init__(self, channels: int, classes: int, settings: DactmSettings, rng: Generators):
        super().__init__()
        self.settings, width, statistics = settings, settings.width, 2 * channels + 2
        self.stem, self.dropout = Stem(channels, width, rng), Dropout(settings.dropout, rng)
        self.machine = ThoughtMachine(settings, classes, rng)
        if settings.drift_fusion:
            self.fusion_gate = feed_forward(statistics, width, width, rng=rng)
        if context := width * settings.drift_context:
            self.drift_context = feed_forward(statistics, width, width, rng=rng)
            self.drift_token = Linear(width, width, rng)
            self.machine.query = Linear(settings.pairs + context, width, rng)
        if settings.dual_path:
            inputs = width + settings.neurons + settings.pairs + context
            self.context_path = nn.Sequential(Linear(inputs, classes, rng), TanhGate(rng))

    def forward(self, x: Tensor, mask: Tensor, spiking: Tensor | None = None) -> Tensor:
        """From (seed, trial, bin, channel) to logits (seed, trial, tick, class).

        S-DACTM adds its `spiking` tokens to the stem's.
        """
        standardised, drift = drift_statistics(x, mask)
        tokens = self.stem(across_channels(x, mask), mask)  # Eq. 1 to 3
        tokens = tokens if spiking is None else tokens + spiking
        if self.settings.drift_fusion:  # Eq. 4 to 8
            gate = self.fusion_gate(drift).sigmoid()
            tokens = tokens + gate * self.stem(across_channels(standardised, mask), mask)
        tokens, context = with_positions(self.dropout(tokens)), []
        if self.settings.drift_context:  # Eq. 9 to 12
            context = [self.drift_context(drift)[:, :, 0]]
            tokens = torch.cat([tokens, self.drift_token(context[0])[:, :, None]], dim=2)
            mask = torch.cat([mask, torch.ones_like(mask[:, :, :1])], dim=2)
        logits, *thoughts = self.machine(tokens, mask, context)  # Eq. 13 and 14
        if self.settings.dual_path:  # Eq. 15 and 16
            ticks = logits.shape[2]
            at_each_tick = [each[:, :, None].expand(-1, -1, ticks, -1) for each in context]
            logits = logits + self.context_path(torch.cat([*thoughts, *at_each_tick], dim=3))
        return logits


def drift_statistics(x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 4, and d: each channel's mean and SD over the trial, then those of all channels."""
    shares = mask.mT / mask.sum(dim=2, keepdim=True)
    mean = shares @ x
    variance = shares @ (x - mean).square()
    sd = (variance + LEAST_VARIANCE).sqrt()
    overall = variance.mean(dim=3, keepdim=True) + mean.var(dim=3, correction=0, keepdim=True)
    drift = torch.cat([mean, sd, mean.mean(dim=3, keepdim=True), overall.sqrt()], dim=3)
    return (x - mean) / sd * mask, drift


@dataclass(frozen=True, kw_only=True)
class DactmModel(TrialClassifier[nn.Module]):
    settings: DactmSettings
    logits = staticmethod(at_most_certain)

    def build(self, rng: Generators) -> nn.Module:
        return Dactm(self.inputs.width, self.classes, self.settings, rng)

    @staticmethod
    def loss(outputs: Tensor, one_hot: Tensor) -> Tensor:
        """The mean of three: at the last tick, at the most certain, and over all."""
        by_tick = cross_entropy(outputs, one_hot[:, :, None])
        most_certain = cross_entropy(at_most_certain(outputs), one_hot)
        return (by_tick[:, :, -1] + most_certain + by_tick.mean(dim=2)) / 3
