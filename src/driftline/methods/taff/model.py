"""DACTM's stem, a mean over time, and two layers."""

from dataclasses import dataclass

from torch import Tensor, nn

from driftline.methods.dactm.stem import Stem
from driftline.methods.trial_classifier import TrialClassifier, across_channels
from driftline.nn import Dropout, Generators, feed_forward
from driftline.training.trials import time_mean


class Taff(nn.Module):
    def __init__(self, channels: int, width: int, classes: int, dropout: float, rng: Generators):
        super().__init__()
        self.stem, self.dropout = Stem(channels, width, rng), Dropout(dropout, rng)
        self.head = feed_forward(width, 2 * width, classes, rng=rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """From (seed, trial, bin, channel) to logits (seed, trial, class)."""
        tokens = self.stem(across_channels(x, mask), mask)
        return self.head(self.dropout(time_mean(tokens, mask)))


@dataclass(frozen=True, kw_only=True)
class TaffModel(TrialClassifier[Taff]):
    def build(self, rng: Generators) -> Taff:
        widths = self.inputs.width, self.settings.width, self.classes
        return Taff(*widths, self.settings.dropout, rng)
