"""`rnn`'s network, with its outputs averaged over the trial."""

from dataclasses import dataclass

from torch import Tensor, nn

from driftline.methods.rnn.model import Rnn
from driftline.methods.trial_classifier import TrialClassifier, across_channels
from driftline.nn import Generators
from driftline.training.trials import time_mean


class AveragedLstm(nn.Module):
    def __init__(self, rnn: Rnn) -> None:
        super().__init__()
        self.rnn = rnn

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """From (seed, trial, bin, channel) to logits (seed, trial, class)."""
        by_bin, _ = self.rnn(across_channels(x, mask))
        return time_mean(by_bin * mask, mask)


@dataclass(frozen=True, kw_only=True)
class LstmModel(TrialClassifier[AveragedLstm]):
    def build(self, rng: Generators) -> AveragedLstm:
        widths = self.inputs.width, self.settings.width, self.classes
        return AveragedLstm(Rnn(*widths, self.settings.dropout, rng))
