"""Tensors are (member, trial, bin, width)."""

from torch import Tensor

from driftline.training import classifier, lstm
from driftline.training.layers import Layers, dropped
from driftline.training.pieces import time_mean
from driftline.training.streams import Streams


def logits(
    layers: Layers, dropout: float, noise: Streams | None, x: Tensor, inside: Tensor
) -> Tensor:
    by_bin, _ = lstm.run(layers, dropped(classifier.across_channels(x, inside), dropout, noise))
    return time_mean(by_bin * inside, inside)


STAGES = classifier.Plain(lstm.initial, logits)
