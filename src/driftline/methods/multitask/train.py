"""Training on the source days, by Eq. 11."""

from collections.abc import Sequence
from dataclasses import asdict

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.multitask import NetworkSettings, losses, weighting
from driftline.methods.multitask.network import (
    IDENTITY,
    Network,
    add_head,
    initial,
    without_some_units,
)
from driftline.methods.multitask.trials import (
    Batch,
    Trials,
    most_units,
    with_populations,
)
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams
from driftline.training.tasks import describe_tasks

BATCHES_FOR_MOMENTS = 16


@flushed_denormals()
def fit(source: Sequence[Part], settings: NetworkSettings, context: Context) -> Bundle:
    model, streams = described(source, settings), Streams(context.seeds, context.device, "fit")
    units, are_classes = most_units(model), model.info["are_classes"]
    trials, tasks = Trials.of(model, source, units, context.device), source[0].tasks.values()
    heads = {f"head{index}": task.known_labels.shape[1] for index, task in enumerate(tasks)}
    filters = 1 if settings.shared_filter else model.info["populations"]
    layers = initial(settings, filters, units, heads, streams)
    if settings.identity_weight:  # Its own stream leaves the rest as it is without this head.
        own = Streams(context.seeds, context.device, IDENTITY)
        add_head(layers, IDENTITY, settings.width, len(source), own)
    network = Network(layers, settings.backbone, settings.depth)
    optimiser = Adam(layers.starting(), settings.peak_rate)

    def forward(
        moments: Layers, dropout: float = settings.input_dropout
    ) -> tuple[Batch, Tensor, Tensor]:
        batch = trials.draw(streams, settings.trials)
        x = without_some_units(batch.x, dropout, streams)
        features = network.features(x, batch.inside, batch.filters, moments)
        return batch, features, losses.task_losses(layers, features, batch, are_classes)

    weights = _weighting(settings, network, forward(Layers())[2].detach(), are_classes)
    for _ in annealed_steps(settings.steps, optimiser, context, streams, True, weights.state):
        batch, features, of_tasks = forward(Layers())
        total = weights.total(of_tasks)
        if settings.orthogonality_weight:
            total = total + settings.orthogonality_weight * losses.orthogonality(features)
        if settings.identity_weight:
            total = total + settings.identity_weight * losses.identity_loss(layers, features, batch)
        optimiser.step(total)

    # Batch norm's moments are those of the final weights, not a running mean over earlier ones.
    seen = [Layers() for _ in range(BATCHES_FOR_MOMENTS)]
    with torch.no_grad():
        for moments in seen:
            forward(moments, dropout=0)
    layers |= {name: torch.stack([each[name] for each in seen]).mean(dim=0) for name in seen[0]}
    layers["task_weights"] = weights.weights
    return model | layers.to_bundle()


def described(source: Sequence[Part], settings: NetworkSettings) -> Bundle:
    """All of a model but its weights."""
    info = {key: getattr(settings, key) for key in ("backbone", "depth", "shared_filter")}
    info["smoothing"] = asdict(settings.smoothing)
    info["longest"] = windows.bins_in(settings.longest_ms, source[0].bin_s)
    return with_populations(Bundle(info=info), frontend.populations(source)) | describe_tasks(
        source
    )


def _weighting(
    settings: NetworkSettings, network: Network, first_losses: Tensor, are_classes: Sequence[bool]
) -> weighting.Fixed:
    given = [settings.class_weight if each else settings.regression_weight for each in are_classes]
    weights = torch.tensor(given, device=first_losses.device).repeat(len(first_losses), 1)
    if settings.weighting == "uncertainty":
        return weighting.Uncertainty(weights, are_classes)
    if settings.weighting == "gradnorm":
        shared = network.layers.starting(f"{network.last_block}.")
        return weighting.GradNorm(weights, first_losses, shared)
    return weighting.Fixed(weights)
