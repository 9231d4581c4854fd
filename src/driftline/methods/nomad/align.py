"""The recurrent parts and the Wiener filter stay; what lies before and after them is trained."""

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.lfads.network import infer
from driftline.methods.lfads.train import log_mean_rates
from driftline.methods.nomad import NomadSettings
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import poisson
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams

TRAINED = ("aligner.", "read_in.", "factors.", "log_rates.")
SOURCE_BATCHES = 8  # from which the source's states are estimated, once
JITTER = 1e-3  # added to each state's variance


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: NomadSettings, context: Context) -> Bundle:
    rescaled, device = frontend.scaled_on(model, [day]), context.device
    layers, streams = Layers.from_bundle(model, device), Streams(context.seeds, device, "adapt")
    source, target = (
        windows.Crops(
            days,
            [(frontend.inputs(own, each), frontend.counts(own, each)) for each in days],
            [each.in_window for each in days],
            model.info["window"],
            device,
        )
        for own, days in [(model, context.source), (rescaled, [day])]
    )
    with torch.no_grad():
        batches = (source.draw(streams, settings.adapt_crops)[0] for _ in range(SOURCE_BATCHES))
        reference = gaussian(torch.cat([infer(layers, x).states for x in batches], dim=1))
    layers["log_rates.bias"] += log_mean_rates(rescaled, device) - log_mean_rates(model, device)
    _add_identity(layers)
    optimiser = Adam(layers.starting(*TRAINED), settings.adapt_rate)
    for _ in annealed_steps(settings.adapt_steps, optimiser, context, streams):
        x, counts = target.draw(streams, settings.adapt_crops)
        inferred = infer(layers, x)
        on_counts = poisson(layers.linear("log_rates", inferred.factors), counts)
        apart = kl_between(reference, gaussian(inferred.states)) / inferred.states.shape[3]
        optimiser.step(on_counts + settings.alignment_weight * apart)
    return rescaled | layers.to_bundle()


def gaussian(states: Tensor) -> tuple[Tensor, Tensor]:
    """The mean (member, width, 1) and the covariance's Cholesky factor, over windows and bins."""
    rows = states.flatten(1, 2)
    centred = rows - (mean := rows.mean(dim=1, keepdim=True))
    jitter = JITTER * torch.eye(rows.shape[2], device=rows.device)
    # The plain `cholesky` would wait for the device, to check for failure.
    return mean.mT, torch.linalg.cholesky_ex(centred.mT @ centred / rows.shape[1] + jitter).L


def kl_between(p: tuple[Tensor, Tensor], q: tuple[Tensor, Tensor]) -> Tensor:
    """KL(p ‖ q)."""
    whitened = torch.linalg.solve_triangular(q[1], torch.cat([p[1], p[0] - q[0]], 2), upper=False)
    log_sizes = [each[1].diagonal(dim1=1, dim2=2).log().sum(dim=1) for each in (p, q)]
    return (whitened.square().sum(dim=(1, 2)) - p[0].shape[1]) / 2 + log_sizes[1] - log_sizes[0]


def _add_identity(layers: Layers) -> None:
    """Two layers that change nothing, as relu(x) − relu(−x) is x."""
    members, channels = layers["read_in.weight"].shape[:2]
    eye = torch.eye(channels, device=layers["read_in.weight"].device)
    both_signs = torch.cat([eye, -eye], dim=1)
    for index, weight in enumerate([both_signs, both_signs.T]):
        layers[f"aligner.{index}.weight"] = weight.repeat(members, 1, 1)
        layers[f"aligner.{index}.bias"] = eye.new_zeros(members, 1, weight.shape[1])
