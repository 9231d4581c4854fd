"""Masked tokens' counts and the behaviour are predicted together, with equal weight."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.ndt2 import Ndt2Settings, Training, TuningSettings
from driftline.methods.ndt2.model import Ndt2, Ndt2Model
from driftline.nn import Generators
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.training import Adam, Crops, resumable, warm_up_cosine
from driftline.training.crops import draw_evenly, labelled_crops
from driftline.training.losses import poisson, weighted_error


def fit(source: Sequence[Part], settings: Ndt2Settings, context: Context) -> Ndt2Model:
    inputs, window = Preprocessor().fit(source), bins_in(settings.window_ms, source[0].bin_s)
    model = Ndt2Model(
        inputs=inputs, labels=LabelScaler.fit(source), settings=settings, window=window
    )
    crops = _crops(model, source, context)
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.peak_rate)
    for _ in resumable(settings.steps, context, network, optimiser, rng, schedule=warm_up_cosine):
        batch = crops.draw(rng, settings.crops)
        optimiser.minimise(loss(network, batch, network.day, settings, rng))
    return model.with_weights(network)


def adapt(model: Ndt2Model, day: Part, settings: TuningSettings, context: Context) -> Ndt2Model:
    """Half of each batch is from the new day, which has its own scaling and its own token."""
    model = replace(model, settings=replace(model.settings, dropout=settings.dropout))
    adapted = model.rescaled(day)
    halves = [_crops(model, context.source, context), _crops(adapted, [day], context)]
    rng, half = model.generators(context, "adapt"), -(-settings.crops // 2)
    network = adapted.load(rng).train()
    source_token = network.day.clone()
    optimiser = Adam([*network.parameters(), source_token], settings.adapt_rate)
    state = network, source_token, optimiser, rng
    for _ in resumable(settings.adapt_steps, context, *state, schedule=warm_up_cosine):
        days = torch.cat([each.expand(-1, half, -1) for each in (source_token, network.day)], 1)
        optimiser.minimise(loss(network, draw_evenly(halves, rng, half), days, settings, rng))
    return adapted.with_weights(network)


def loss(
    network: Ndt2, batch: Sequence[Tensor], day: Tensor, settings: Training, rng: Generators
) -> Tensor:
    x, counts, labels, weights = batch
    counts = network.in_patches(counts).flatten(2, 3)
    masked = rng.uniform(*counts.shape[1:3], 1) < settings.hidden_share
    tokens = network.encode(x, day, masked)
    on_counts = poisson(network.log_rates(tokens), counts, masked)
    return on_counts + weighted_error(network.behaviour(tokens), labels, weights)


def _crops(model: Ndt2Model, days: Sequence[Part], context: Context) -> Crops:
    signals = [*map(model.inputs.with_counts, days)]
    return labelled_crops(days, signals, model.labels, model.window, context.device)
