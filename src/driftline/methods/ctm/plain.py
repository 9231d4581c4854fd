"""The machine as published: linear tokens, and its own loss."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.ctm import CtmSettings, core
from driftline.part import Part
from driftline.training import classifier
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.losses import cross_entropy
from driftline.training.streams import Streams


def fit(source: Sequence[Part], settings: CtmSettings, context: Context) -> Bundle:
    model = classifier.described(source, settings) | Bundle(info={"ticks": settings.ticks})
    (channels, classes), layers = classifier.sizes_of(model), Layers()
    streams = Streams(context.seeds, context.device, "fit")
    layers.add_linear("bins", channels, settings.width, streams)
    core.add_core(layers, settings, classes, streams)
    network = partial(logits, layers, settings.ticks, dropout=settings.dropout, noise=streams)
    return classifier.trained(model, layers, network, source, settings, context, streams, loss)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    network = partial(logits, Layers.from_bundle(model, context.device), model.info["ticks"])
    return classifier.chances(model, part, context, lambda *x: core.at_most_certain(network(*x)))


def logits(
    layers: Layers,
    ticks: int,
    x: Tensor,
    inside: Tensor,
    dropout: float = 0.0,
    noise: Streams | None = None,
) -> Tensor:
    tokens = core.with_positions(layers.linear("bins", classifier.across_channels(x, inside)))
    keys_values = layers.linear("keys_values", core.embedded(layers, tokens))
    query = partial(layers.linear, "query")
    thoughts = core.think(layers, keys_values, inside, query, ticks, dropout, noise)
    return layers.linear("out", thoughts.synchrony)


def loss(logits: Tensor, columns: Tensor) -> Tensor:
    """The mean of the losses at the best tick and at the most certain."""
    best = cross_entropy(logits, columns[:, :, None]).amin(dim=2)
    return (best + cross_entropy(core.at_most_certain(logits), columns)) / 2
