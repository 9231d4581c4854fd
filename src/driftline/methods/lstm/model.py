"""`rnn`'s network, with its outputs averaged over the trial."""

from dataclasses import dataclass

from torch import Tensor

from driftline.methods.rnn.model import Rnn
from driftline.methods.trial_classifier import TrialClassifier, across_channels
from driftline.nn import Generators
from driftline.training.trials import time_mean


class AveragedLstm(Rnn):
    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        """From (seed, trial, bin, channel) to logits (seed, trial, class)."""
        by_bin, _ = super().forward(across_channels(x, mask))
        return time_mean(by_bin * mask, mask)


@dataclass(frozen=True, kw_only=True)
class LstmModel(TrialClassifier[AveragedLstm]):
    def build(self, rng: Generators) -> AveragedLstm:
        widths = self.inputs.width, self.settings.width, self.classes
        return AveragedLstm(*widths, self.settings.dropout, rng)
