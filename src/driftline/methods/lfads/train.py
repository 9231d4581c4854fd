"""The source days' autoencoder, and then its Wiener filter."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.lfads import LfadsSettings, Objective
from driftline.methods.lfads.network import infer, initial, reader
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import log_mean_rates, poisson
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.ridge import fit_member_filters
from driftline.training.settings import FilterSettings, Unsmoothed
from driftline.training.streams import Streams

RAMP = 0.5  # of the steps, over which the penalties rise to their full weight


@flushed_denormals()
def fit(source: Sequence[Part], settings: LfadsSettings, context: Context) -> Bundle:
    source = frontend.populations(source)[-1]
    length = windows.bins_in(settings.window_ms, source[0].bin_s)
    model = frontend.fit_frontend(source, Unsmoothed()) | Bundle(info={"window": length})
    crops = windows.labelled_crops(model, source, length, context.device, with_counts=True)
    streams = Streams(context.seeds, context.device, "fit")
    sizes = len(model.info["channels"]), len(model.arrays["label_centre"])
    layers = initial(settings, *sizes, streams)
    layers["log_rates.bias"] += log_mean_rates(model, context.device)
    optimiser = Adam(layers.starting(), settings.peak_rate)
    for step in annealed_steps(settings.steps, optimiser, context, streams):
        ramp = min(step / (RAMP * settings.steps), 1)
        optimiser.step(loss(layers, crops.draw(streams, settings.crops), ramp, settings, streams))

    model |= layers.to_bundle() | Bundle(info={"state_taps": settings.state_taps})
    return with_filter(model, source, context)


def with_filter(model: Bundle, days: Sequence[Part], context: Context) -> Bundle:
    read, taps = reader(model, context), FilterSettings(taps=model.info["state_taps"])
    states = [read.decode(frontend.inputs(model, day), day) for day in days]
    return model | fit_member_filters(model, days, states, taps)


def loss(
    layers: Layers, batch: Sequence[Tensor], ramp: float, settings: Objective, streams: Streams
) -> Tensor:
    """Coordinated dropout scores only the counts that the encoder did not see."""
    x, labels, weights, counts = batch
    kept = streams.dropout(settings.hidden_share, *x.shape[1:])
    inferred = infer(layers, x * kept, streams, settings.dropout)
    on_counts = poisson(layers.linear("log_rates", inferred.factors), counts, kept == 0)
    on_labels = windows.weighted_error(
        layers.linear("behaviour", inferred.factors), labels, weights
    )
    recurrent = torch.cat(
        [layers[f"{name}.state.weight"] for name in ("generator", "controller")], 1
    )
    penalty = settings.kl_weight * inferred.kl / x[0, 0].numel()
    penalty = penalty + settings.l2_weight * recurrent.square().mean(dim=(1, 2))
    return on_counts + ramp * penalty + settings.behaviour_weight * on_labels
