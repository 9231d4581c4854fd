"""Masked counts are predicted from the rest; then Wiener filters read the rates."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Context, Part
from driftline.methods.stndt import StndtSettings
from driftline.methods.stndt.model import Stndt, StndtModel
from driftline.nn import Generators
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.settings.preprocessing import FilterSettings
from driftline.training import Adam, PaddedTrials, resumable, warm_up_cosine
from driftline.training.losses import info_nce, log_mean_rates, poisson

HIDDEN_IN_A_VIEW, TEMPERATURE = 0.05, 0.07


def fit(source: Sequence[Part], settings: StndtSettings, context: Context) -> StndtModel:
    day = source[-1]
    inputs, labels = Preprocessor().fit([day]), LabelScaler.fit([day])
    padded = PaddedTrials.of(day, bins_in(settings.longest_ms, day.bin_s))
    arrays = *inputs.with_counts(day), day.valid[:, None]
    trials = [torch.tensor(padded.rows(each), device=context.device) for each in arrays]
    model = StndtModel(inputs=inputs, labels=labels, settings=settings, length=padded.bins.shape[1])
    network = model.build(rng := model.generators(context, "fit"))
    network.log_rates.bias.detach().add_(log_mean_rates(inputs.scaler.centre, context.device))
    optimiser = Adam(network.parameters(), settings.peak_rate, settings.decay, decoupled=True)
    for _ in resumable(settings.steps, context, network, optimiser, rng, schedule=warm_up_cosine):
        optimiser.minimise(loss(network, rng.sample(trials, settings.trials), settings, rng))

    model, lags = model.with_weights(network), FilterSettings(taps=settings.rate_taps)
    rates = model.rates(day, context)
    by_target = zip(day.tasks.items(), labels.by_target(day), strict=True)
    filters = {name: WienerFilter.fit([task], [rates], [y], lags) for (name, task), y in by_target}
    return replace(model, filters=filters)


def loss(
    network: Stndt, batch: Sequence[Tensor], settings: StndtSettings, rng: Generators
) -> Tensor:
    """Poisson on the masked counts, and contrastive between two lightly masked views."""
    x, counts, mask = batch
    kept = rng.dropout_mask(settings.hidden_share, *x.shape[1:])
    total = poisson(network(x * kept, mask), counts, (kept == 0) * mask)
    if not settings.contrast_weight:
        return total
    views = (x * rng.dropout_mask(HIDDEN_IN_A_VIEW, *x.shape[1:]) for _ in range(2))
    twins = torch.cat([(network.encode(view, mask) * mask).flatten(2) for view in views], dim=1)
    return total + settings.contrast_weight * info_nce(twins, TEMPERATURE)
