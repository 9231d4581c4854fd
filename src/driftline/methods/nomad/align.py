"""The recurrent parts and the Wiener filter stay; what lies before and after them is trained."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.lfads import few_shot
from driftline.methods.lfads.network import infer
from driftline.methods.lfads.train import with_filter
from driftline.methods.nomad import FewShotSettings, NomadSettings
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import poisson
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams

SOURCE_BATCHES = 8  # from which the source's states are estimated, once
JITTER = 1e-3  # added to each state's variance


def adapt(model: Bundle, day: Part, settings: NomadSettings, context: Context) -> Bundle:
    adapted, layers = few_shot.rescaled(model, day, context.device)
    return _aligned(model, adapted | layers.to_bundle(), day, settings, context)


def with_shots(model: Bundle, day: Part, settings: FewShotSettings, context: Context) -> Bundle:
    """Other units have no read-in to start from, so LFADS's few-shot adaptation comes first."""
    adapted = few_shot.adapt(model, day, settings, context)
    return with_filter(_aligned(model, adapted, day, settings, context), [day], context)


@flushed_denormals()
def _aligned(
    model: Bundle, adapted: Bundle, day: Part, settings: NomadSettings, context: Context
) -> Bundle:
    layers, crops = Layers.from_bundle(adapted, context.device), _crops(adapted, [day], context)
    streams = Streams(context.seeds, context.device, "adapt")
    reference = _source_states(model, settings, context, streams)
    _add_identity(layers)
    optimiser = Adam(layers.starting(*few_shot.TRAINED), settings.adapt_rate)
    for _ in annealed_steps(settings.adapt_steps, optimiser, context, streams):
        x, counts = crops.draw(streams, settings.adapt_crops)
        inferred = infer(layers, x)
        on_counts = poisson(layers.linear("log_rates", inferred.factors), counts)
        apart = kl_between(reference, gaussian(inferred.states)) / inferred.states.shape[3]
        optimiser.step(on_counts + settings.alignment_weight * apart)
    return adapted | layers.to_bundle()


def _crops(model: Bundle, days: Sequence[Part], context: Context) -> windows.Crops:
    arrays = [(frontend.inputs(model, day), frontend.counts(model, day)) for day in days]
    ends = [day.in_window for day in days]
    return windows.Crops(days, arrays, ends, model.info["window"], context.device)


def _source_states(
    model: Bundle, settings: NomadSettings, context: Context, streams: Streams
) -> tuple[Tensor, Tensor]:
    layers = Layers.from_bundle(model, context.device)
    source = _crops(model, frontend.populations(context.source)[-1], context)
    batches = (source.draw(streams, settings.adapt_crops)[0] for _ in range(SOURCE_BATCHES))
    return gaussian(torch.cat([infer(layers, x).states for x in batches], dim=1))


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
