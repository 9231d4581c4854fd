"""The source day's latent space, shaped by an LSTM that reads behaviour from it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.linear.wiener import WienerFilter, history
from driftline.methods.adan import AutoencoderSettings
from driftline.methods.adan.model import Adan, AdanModel, Autoencoder
from driftline.methods.interface import Array, Context, Part
from driftline.nn import LSTM, Generators, Linear, take
from driftline.nn.inference import bin_by_bin
from driftline.preprocessing import LabelScaler, Preprocessor, Scaler
from driftline.training import Adam, resumable

SEQUENCE = 4  # bins that the LSTM reads


def fit(source: Sequence[Part], settings: AutoencoderSettings, context: Context) -> AdanModel:
    scaler, labels = Scaler(robust=False, mean_rate=settings.mean_input), LabelScaler.fit(source)
    inputs = Preprocessor(smoothing=settings.smoothing, scaler=scaler).fit(source)
    rates, truth = [*map(inputs, source)], [*map(labels, source)]
    x, sequences, y = (
        torch.tensor(a, device=context.device) for a in _samples(source, rates, truth)
    )
    rng = Generators(context.seeds, context.device, "fit")
    autoencoder = Autoencoder(inputs.width, settings.latents, rng)
    predictor = _predictor(settings.latents, labels.width, rng)
    learnt = predictor.weight_ih, predictor.weight_hh, predictor.bias_ih  # It has one bias.
    optimiser = Adam([*autoencoder.parameters(), *learnt], settings.learning_rate)
    balance = x.new_ones(len(context.seeds))  # λ
    for _ in resumable(settings.epochs, context, autoencoder, predictor, optimiser, balance, rng):
        totals = x.new_zeros(2, len(context.seeds))
        for rows in rng.batches(len(y), settings.batch):
            batch = take(x, take(sequences, rows)), take(y, rows)
            errors = torch.stack(losses(autoencoder, predictor, *batch))
            optimiser.minimise(balance * errors[0] + errors[1])
            totals += errors.detach()
        balance.copy_(totals[1] / totals[0])

    network = Adan(autoencoder).requires_grad_(False)
    latents = [bin_by_bin(network, each, context) for each in rates]
    fitted = WienerFilter.fit(source, latents, truth, settings)
    model = AdanModel(inputs=inputs, labels=labels, latents=settings.latents, filter=fitted)
    return model.with_weights(network)


def losses(
    autoencoder: Autoencoder, predictor: LSTM, rates: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor]:
    """The mean squared errors of reconstruction and of behaviour, both at a sequence's last bin.

    `rates` is (seed, sample, bin, channel).
    """
    latents = autoencoder.encoder(rates.flatten(1, 2)).unflatten(1, rates.shape[1:3])
    reconstruction = autoencoder.decoder(latents[:, :, -1]) - rates[:, :, -1]
    behaviour = predictor(latents)[0][:, :, -1] - labels
    return reconstruction.square().mean(dim=(1, 2)), behaviour.square().mean(dim=(1, 2))


def _predictor(latents: int, outputs: int, rng: Generators) -> LSTM:
    """Its gates start as one linear layer. At torch's scale for so few units, they saturate."""
    gates = Linear(latents + outputs, 4 * outputs, rng).requires_grad_(False)
    with rng.paused():
        lstm = LSTM(latents, outputs, rng)
    of_inputs, of_state = gates.weight.mT.split([latents, outputs], dim=2)
    state = {"weight_ih": of_inputs, "weight_hh": of_state, "bias_ih": gates.bias[:, 0]}
    lstm.load_state_dict(state | {"bias_hh": rng.zeros(4 * outputs)})
    return lstm


def _samples(
    source: Sequence[Part], rates: list[Array], labels: list[Array]
) -> tuple[Array, Array, Array]:
    """All bins; the rows of them that lead up to each labelled bin; and its label."""
    firsts = np.cumsum([0, *map(len, rates)])
    sequences = [
        first + history(day, np.flatnonzero(day.labelled), SEQUENCE)[:, ::-1]
        for first, day in zip(firsts, source, strict=False)
    ]
    y = np.concatenate([own[day.labelled] for own, day in zip(labels, source, strict=True)])
    bound = np.float32(np.quantile(np.abs(y), 0.99) or 1)  # An LSTM's output is within ±1.
    return np.concatenate(rates), np.concatenate(sequences), y / bound
