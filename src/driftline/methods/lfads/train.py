"""The source days' autoencoder, and then its Wiener filter."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Context, Part
from driftline.methods.lfads import LfadsSettings, Objective
from driftline.methods.lfads.model import Lfads, LfadsModel
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor, populations
from driftline.settings.preprocessing import FilterSettings
from driftline.training import Adam, resumable, warm_up_cosine
from driftline.training.crops import labelled_crops
from driftline.training.losses import log_mean_rates, poisson, weighted_error

RAMP = 0.5  # of the steps, over which the penalties rise to their full weight


def fit(source: Sequence[Part], settings: LfadsSettings, context: Context) -> LfadsModel:
    days, window = populations(source)[-1], bins_in(settings.window_ms, source[0].bin_s)
    inputs, labels = Preprocessor().fit(days), LabelScaler.fit(days)
    crops = labelled_crops(days, [*map(inputs.with_counts, days)], labels, window, context.device)
    model = LfadsModel(inputs=inputs, labels=labels, settings=settings, window=window)
    network = model.build(rng := model.generators(context, "fit"))
    network.log_rates.bias.detach().add_(log_mean_rates(inputs.scaler.centre, context.device))
    optimiser = Adam(network.parameters(), settings.peak_rate)
    state = network, optimiser, rng
    for step in resumable(settings.steps, context, *state, schedule=warm_up_cosine):
        ramp = min(step / (RAMP * settings.steps), 1)
        optimiser.minimise(loss(network, crops.draw(rng, settings.crops), ramp, settings))
    return with_filter(model.with_weights(network), days, context)


def with_filter(model: LfadsModel, days: Sequence[Part], context: Context) -> LfadsModel:
    """With a Wiener filter from the generator's states to these days' labels."""
    sliding, lags = model.states(context), FilterSettings(taps=model.settings.state_taps)
    states = [sliding.decode(model.inputs(day), day) for day in days]
    return replace(model, filter=WienerFilter.fit(days, states, [*map(model.labels, days)], lags))


def loss(network: Lfads, batch: Sequence[Tensor], ramp: float, settings: Objective) -> Tensor:
    """Coordinated dropout scores only the counts that the encoder did not see."""
    x, counts, labels, weights = batch
    kept = network.rng.dropout_mask(settings.hidden_share, *x.shape[1:])
    inferred = network(x * kept)
    on_counts = poisson(network.log_rates(inferred.factors), counts, kept == 0)
    on_labels = weighted_error(network.behaviour(inferred.factors), labels, weights)
    recurrent = torch.cat([network.generator.state.weight, network.controller.state.weight], 1)
    penalty = settings.kl_weight * inferred.kl_from_prior() / x[0, 0].numel()
    penalty = penalty + settings.l2_weight * recurrent.square().mean(dim=(1, 2))
    return on_counts + ramp * penalty + settings.behaviour_weight * on_labels
