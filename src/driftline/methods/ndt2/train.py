"""Hidden tokens' counts and the behaviour are predicted together, with equal weight."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.ndt2 import Ndt2Settings, Training, TuningSettings
from driftline.methods.ndt2.network import Network, initial
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import poisson
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.settings import Unsmoothed
from driftline.training.streams import Streams


@flushed_denormals()
def fit(source: Sequence[Part], settings: Ndt2Settings, context: Context) -> Bundle:
    model = frontend.fit_frontend(source, Unsmoothed()) | Bundle(info={"heads": settings.heads})
    length = windows.bins_in(settings.window_ms, source[0].bin_s)
    crops = windows.labelled_crops(model, source, length, context.device, with_counts=True)
    streams = Streams(context.seeds, context.device, "fit")
    sizes = len(model.info["channels"]), len(model.arrays["label_centre"])
    layers = initial(settings, length, *sizes, streams)
    network = Network(layers, settings.heads, settings.dropout, streams)
    optimiser = Adam(layers.starting(), settings.peak_rate)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        batch = crops.draw(streams, settings.crops)
        optimiser.step(loss(network, batch, layers["day"], settings, streams))
    return model | layers.to_bundle()


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: TuningSettings, context: Context) -> Bundle:
    """Half of each batch is from the new day, which has its own scaling and its own token."""
    rescaled, layers = frontend.scaled_on(model, [day]), Layers.from_bundle(model, context.device)
    layers["source_day"], length = layers["day"].clone(), layers["time"].shape[1]
    halves = [
        windows.labelled_crops(each, days, length, context.device, with_counts=True)
        for each, days in [(model, context.source), (rescaled, [day])]
    ]
    streams, half = Streams(context.seeds, context.device, "adapt"), -(-settings.crops // 2)
    network = Network(layers, model.info["heads"], settings.dropout, streams)
    optimiser = Adam(layers.starting(), settings.adapt_rate)
    for _ in annealed_steps(settings.adapt_steps, optimiser, context, streams):
        batch = windows.draw_evenly(halves, streams, half)
        days = torch.cat([layers[name].expand(-1, half, -1) for name in ("source_day", "day")], 1)
        optimiser.step(loss(network, batch, days, settings, streams))
    return rescaled | layers.to_bundle()


def loss(
    network: Network, batch: Sequence[Tensor], day: Tensor, settings: Training, streams: Streams
) -> Tensor:
    x, labels, weights, counts = batch
    counts = network.in_patches(counts).flatten(2, 3)
    hidden = streams.uniform(*counts.shape[1:3], 1) < settings.hidden_share
    encoded = network.encode(x, day, hidden)
    on_counts = poisson(network.log_rates(encoded), counts, hidden)
    return on_counts + windows.weighted_error(network.behaviour(encoded), labels, weights)
