"""Tensors are (member, trial, bin, width)."""

from torch import Tensor

from driftline.methods.dactm.stem import add_stem, stem
from driftline.training import classifier
from driftline.training.layers import Layers, dropped
from driftline.training.pieces import time_mean
from driftline.training.streams import Streams


def initial(channels: int, classes: int, width: int, streams: Streams) -> Layers:
    add_stem(layers := Layers(), channels, width, streams)
    layers.add_mlp("head", [width, 2 * width, classes], streams)
    return layers


def logits(
    layers: Layers, dropout: float, noise: Streams | None, x: Tensor, inside: Tensor
) -> Tensor:
    tokens = stem(layers, classifier.across_channels(x, inside), inside)
    return layers.mlp("head", dropped(time_mean(tokens, inside), dropout, noise))


STAGES = classifier.Plain(initial, logits)
