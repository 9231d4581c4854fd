"""The source day's latent space, shaped by an LSTM that reads behaviour from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.adan import AutoencoderSettings
from driftline.part import Part
from driftline.training import frontend, rates, resuming
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.mlp import Mlp, in_chunks
from driftline.training.optimiser import Adam
from driftline.training.ridge import fit_member_filters, history
from driftline.training.streams import Streams, take

HIDDEN = (64, 32)
SEQUENCE = 4  # bins that the LSTM reads


class Networks(NamedTuple):
    encoder: Mlp
    decoder: Mlp
    gates: Mlp  # the LSTM's one linear layer, from [latent, state] to its four gates


@flushed_denormals()
def fit(source: Sequence[Part], settings: AutoencoderSettings, context: Context) -> Bundle:
    model = frontend.fit_frontend(source, settings.smoothing)
    model = rates.with_rate_scale(model, source, settings.mean_input)
    by_day = [rates.rates(model, day) for day in source]
    x, sequences, y = (
        torch.tensor(each, device=context.device) for each in _samples(model, source, by_day)
    )
    streams, widths = (
        Streams(context.seeds, context.device, "fit"),
        [x.shape[1], *HIDDEN, settings.latents],
    )
    networks = Networks(
        Mlp.initial(widths, 0, streams, elu=True),
        Mlp.initial(widths[::-1], 0, streams, elu=True),
        Mlp.initial([settings.latents + y.shape[1], 4 * y.shape[1]], 0, streams),
    )
    optimiser = Adam(
        [p for network in networks for p in network.parameters], settings.learning_rate
    )
    balance = x.new_ones(len(context.seeds))  # λ
    for _ in resuming.epochs(settings.epochs, context, streams, [*optimiser.state, balance]):
        totals = x.new_zeros(2, len(context.seeds))
        for rows in streams.batches(len(y), settings.batch):
            inputs = take(x, take(sequences, rows).flatten(1))
            errors = torch.stack(losses(networks, inputs, take(y, rows)))
            optimiser.step(balance * errors[0] + errors[1])
            totals += errors.detach()
        balance.copy_(totals[1] / totals[0])

    encoder = networks.encoder.copy()
    latents = [in_chunks(encoder, day, context) for day in by_day]
    weights = encoder.to_bundle("encoder_") | networks.decoder.to_bundle("decoder_")
    return model | weights | fit_member_filters(model, source, latents, settings)


def losses(networks: Networks, inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """The mean squared errors of reconstruction and of behaviour.

    `inputs` has SEQUENCE rows for each label, the latest bin first.
    """
    latents = networks.encoder(inputs).unflatten(1, (-1, SEQUENCE))
    state = cell = torch.zeros_like(labels)
    for step in reversed(latents.unbind(dim=2)):
        gates = networks.gates(torch.cat([step, state], dim=2))
        enter, forget, candidate, emit = gates.chunk(4, dim=2)
        cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
        state = emit.sigmoid() * cell.tanh()
    reconstruction = networks.decoder(latents[:, :, 0]) - inputs[:, ::SEQUENCE]
    return reconstruction.square().mean(dim=(1, 2)), (state - labels).square().mean(dim=(1, 2))


def _samples(
    model: Bundle, source: Sequence[Part], by_day: list[Array]
) -> tuple[Array, Array, Array]:
    """All bins; the rows of them that lead up to each labelled bin; and its label."""
    firsts = np.cumsum([0, *map(len, by_day)])
    sequences = [
        first + history(day, np.flatnonzero(day.labelled), SEQUENCE)
        for first, day in zip(firsts, source, strict=False)
    ]
    labels = np.concatenate([frontend.scaled_labels(model, day)[day.labelled] for day in source])
    # An LSTM's output lies between −1 and 1.
    bound = np.float32(np.quantile(np.abs(labels), 0.99) or 1)
    return np.concatenate(by_day), np.concatenate(sequences), labels / bound
