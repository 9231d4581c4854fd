"""DACTM's loss, and its stages."""

from collections.abc import Sequence

from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.ctm.core import at_most_certain
from driftline.methods.dactm import DactmSettings
from driftline.methods.dactm.network import Network, initial
from driftline.part import Part
from driftline.training import classifier
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.losses import cross_entropy
from driftline.training.streams import Streams


def fit(source: Sequence[Part], settings: DactmSettings, context: Context) -> Bundle:
    model = classifier.described(source, settings) | Bundle(info={"ticks": settings.ticks})
    streams = Streams(context.seeds, context.device, "fit")
    layers = initial(settings, *classifier.sizes_of(model), streams)
    network = Network(layers, settings.ticks, settings.dropout, streams)
    return classifier.trained(model, layers, network, source, settings, context, streams, loss)


def classify(model: Bundle, part: Part, context: Context, kind: type[Network] = Network) -> Array:
    network = kind(Layers.from_bundle(model, context.device), model.info["ticks"])
    return classifier.chances(model, part, context, lambda *x: at_most_certain(network(*x)))


def loss(logits: Tensor, columns: Tensor) -> Tensor:
    """The mean of three: at the last tick, at the most certain, and over all."""
    by_tick = cross_entropy(logits, columns[:, :, None])
    most_certain = cross_entropy(at_most_certain(logits), columns)
    return (by_tick[:, :, -1] + most_certain + by_tick.mean(dim=2)) / 3
