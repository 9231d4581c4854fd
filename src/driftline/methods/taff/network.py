"""Tensors are (member, trial, bin, width)."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.dactm.stem import add_stem, stem
from driftline.part import Part
from driftline.training import classifier
from driftline.training.context import Context
from driftline.training.layers import Layers, dropped
from driftline.training.pieces import time_mean
from driftline.training.settings import TrialNetwork
from driftline.training.streams import Streams


def fit(source: Sequence[Part], settings: TrialNetwork, context: Context) -> Bundle:
    model, layers = classifier.described(source, settings), Layers()
    channels, classes = classifier.sizes_of(model)
    streams = Streams(context.seeds, context.device, "fit")
    add_stem(layers, channels, settings.width, streams)
    layers.add_mlp("head", [settings.width, 2 * settings.width, classes], streams)
    network = partial(logits, layers, dropout=settings.dropout, noise=streams)
    return classifier.trained(model, layers, network, source, settings, context, streams)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    network = partial(logits, Layers.from_bundle(model, context.device))
    return classifier.chances(model, part, context, network)


def logits(
    layers: Layers, x: Tensor, inside: Tensor, dropout: float = 0.0, noise: Streams | None = None
) -> Tensor:
    tokens = stem(layers, classifier.across_channels(x, inside), inside)
    return layers.mlp("head", dropped(time_mean(tokens, inside), dropout, noise))
