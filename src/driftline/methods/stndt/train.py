"""Hidden counts are predicted from the rest; then Wiener filters read the rates."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.stndt import StndtSettings
from driftline.methods.stndt.network import encode, initial
from driftline.part import Part
from driftline.training import frontend, ridge, tasks, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import info_nce, log_mean_rates, poisson
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.pieces import Pieces
from driftline.training.settings import FilterSettings
from driftline.training.streams import Streams

HIDDEN_IN_A_VIEW, TEMPERATURE = 0.05, 0.07
TRIALS_AT_ONCE = 32


@flushed_denormals()
def fit(source: Sequence[Part], settings: StndtSettings, context: Context) -> Bundle:
    day, streams = source[-1], Streams(context.seeds, context.device, "fit")
    model = frontend.own_inputs([day], {"kind": "none"}) | tasks.describe_tasks([day])
    pieces = Pieces.of(day, windows.bins_in(settings.longest_ms, day.bin_s))
    arrays = frontend.inputs(model, day), frontend.counts(model, day), day.valid[:, None]
    trials = [torch.tensor(pieces.rows(each), device=context.device) for each in arrays]
    layers = initial(settings, pieces.bins.shape[1], len(model.info["channels"]), streams)
    layers["log_rates.bias"] += log_mean_rates(model, context.device)
    optimiser = Adam(layers.starting(), settings.peak_rate, settings.decay, decoupled=True)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        batch = streams.samples(trials, settings.trials)
        optimiser.step(loss(layers, batch, settings, streams))

    model |= layers.to_bundle()
    rates, taps = _rates(model, day, context), FilterSettings(taps=settings.rate_taps)
    for index, each in enumerate(day.tasks.values()):
        own = tasks.task(model, index)
        model |= (own | ridge.fit_member_filters(own, [each], [rates], taps)).under(f"task{index}")
    return model


def loss(
    layers: Layers, batch: Sequence[Tensor], settings: StndtSettings, streams: Streams
) -> Tensor:
    x, counts, inside = batch

    def view(share: float) -> tuple[Tensor, Tensor]:
        kept = streams.dropout(share, *x.shape[1:])
        return encode(layers, x * kept, inside, settings.dropout, streams), kept == 0

    encoded, hidden = view(settings.hidden_share)
    total = poisson(layers.linear("log_rates", encoded), counts, hidden * inside)
    if not settings.contrast_weight:
        return total
    twins = torch.cat([(view(HIDDEN_IN_A_VIEW)[0] * inside).flatten(2) for _ in range(2)], dim=1)
    return total + settings.contrast_weight * info_nce(twins, TEMPERATURE)


def predict(model: Bundle, part: Part, context: Context) -> Array:
    own = tasks.task(model, tasks.asked(model, context))
    return ridge.apply_member_filters(own, _rates(model, part, context), part)


@torch.no_grad()
def _rates(model: Bundle, part: Part, context: Context) -> Array:
    """(member, time, unit), scaled as the inputs are, and zero between the windows."""
    layers, outputs = Layers.from_bundle(model, context.device), []
    length = layers["of_bin"].shape[2]
    pieces, inputs = Pieces.of(part, length), frontend.inputs(model, part)
    for some in pieces.in_batches(TRIALS_AT_ONCE):
        x, inside = some.for_members(inputs, layers.members, context.device, length)
        outputs.append(layers.linear("log_rates", encode(layers, x, inside)).exp().cpu().numpy())
    return pieces.in_time(frontend.scaled(model, np.concatenate(outputs, axis=1)))
