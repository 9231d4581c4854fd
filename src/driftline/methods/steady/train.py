"""Training on the source days, against channels that mix and drop out."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.steady import SteadySettings, inputs, network, realign
from driftline.part import Part
from driftline.training import frontend, lstm, tasks, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.settings import Unsmoothed
from driftline.training.streams import Streams


@flushed_denormals()
def fit(source: Sequence[Part], settings: SteadySettings, context: Context) -> Bundle:
    """Each day has its own scaling, and the model keeps the last."""
    model = frontend.choose_channels(source, Unsmoothed()) | tasks.describe_tasks(source)
    sizes = [each.known_labels.shape[1] for each in source[0].tasks.values()]
    crop = windows.bins_in(settings.crop_ms, source[0].bin_s)
    model |= Bundle(
        info={"networks": settings.networks, "crop": crop, "sizes": sizes, "bin_s": source[0].bin_s}
    )
    by_day = [inputs.inputs(inputs.scaled_on(model, day), day) for day in source]
    crops = labelled_crops(model, source, by_day, context.device)

    streams = network.member_streams(model, context, "fit")
    layers = lstm.initial(settings.read_in, sum(sizes), settings.width, streams)
    layers.add_linear("read_in", len(model.info["channels"]), settings.read_in, streams)
    optimiser = Adam(layers.starting(), settings.peak_rate, settings.shrinking, decoupled=True)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        x, *labels = crops.draw(streams, settings.crops)
        outputs, _ = lstm.run(layers, drifted_read_in(layers, x, settings, streams))
        optimiser.step(error(model, outputs, labels))
    unlabelled = network.unlabelled_crops(model, source, by_day, context.device)
    model |= layers.to_bundle() | realign.landmarks(model, layers, unlabelled, context)
    return inputs.scaled_on(model, source[-1])


def drifted_read_in(layers: Layers, x: Tensor, sizes: SteadySettings, noise: Streams) -> Tensor:
    """As if each crop had lost some channels, and a random mix of all were added to each.

    Through the read-in W, such a mix is noise on W whose rows have the covariance WᵀW / channels.
    So the cost grows with the channels, and not with their square.
    """
    weight, crops = layers["read_in.weight"], x.shape[1]
    channels, width = weight.shape[1:]
    spread = torch.linalg.cholesky_ex(network.loaded(weight.mT @ weight / channels, 1e-6)).L
    mixed = (noise.normal(crops * channels, width) @ spread.mT).unflatten(1, (crops, channels))
    own = (weight[:, None] + sizes.mixing * mixed) * noise.dropout(
        sizes.lost_share, crops, channels, 1
    )
    return x @ own + layers["read_in.bias"][:, None]


def error(model: Bundle, outputs: Tensor, labels: Sequence[Tensor]) -> Tensor:
    """Each member's, with all targets weighing the same. `labels` is as in `labelled_crops`."""
    by_target = zip(
        outputs.split(model.info["sizes"], dim=3), labels[::2], labels[1::2], strict=True
    )
    errors = [windows.weighted_error(*map(network.warmed, each)) for each in by_target]
    return torch.stack(errors).mean(dim=0)


def labelled_crops(
    model: Bundle, source: Sequence[Part], by_day: Sequence[Array], device: str
) -> windows.Crops:
    """Of inputs, and then each target's labels and weights."""
    arrays = [[x] for x in by_day]
    for own, day in zip(arrays, source, strict=True):
        for index, task in enumerate(day.tasks.values()):
            own += windows.known(
                frontend.scaled_labels(tasks.task(model, index), task), task.labelled
            )
    ends = [np.any([task.labelled for task in day.tasks.values()], axis=0) for day in source]
    return windows.Crops(source, arrays, ends, model.info["crop"], device)
