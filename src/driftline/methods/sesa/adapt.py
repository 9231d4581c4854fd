"""Global and subdomain alignment. Tensors have the shape (seed, sample, width)."""

import numpy as np
import torch

from driftline.methods.interface import Array, Context, Part
from driftline.methods.sesa import SesaSettings
from driftline.methods.static.finetuning import batches, features_of, prepare, set_up
from driftline.methods.static.model import MlpModel
from driftline.nn import take
from driftline.training import Stack, resumable
from driftline.training.losses import feature_label_consistency, mean_squared_error, mmd


def adapt(model: MlpModel, day: Part, settings: SesaSettings, context: Context) -> MlpModel:
    """Days differ in their bands, so each has a stack to itself."""
    stack = Stack([prepare(model, day, settings, context)], context, "adapt")
    (network, optimiser), rng = set_up(stack), stack.rng
    shots, shot_labels = (
        torch.tensor(a, device=context.device) for a in stack.model.samples([day])
    )
    source_labels = np.concatenate([each.known_labels[each.labelled] for each in context.source])
    bands = [
        [torch.tensor(rows, device=context.device) for rows in band]
        for band in speed_bands(source_labels, day.known_labels[day.labelled], settings.subdomains)
    ]
    size = max(settings.adapt_batch // len(bands), 4)
    for _ in resumable(settings.adapt_epochs, context, network, optimiser, rng):
        for batch in batches(stack):
            old, new = (  # equally many from each band, on the source and among the shots
                torch.cat([rows[rng.integers(len(rows), size)] for rows in side], dim=1)
                for side in zip(*bands, strict=True)
            )
            source, target, *in_bands = features_of(
                network, batch.source, batch.target, stack.samples["source"][old], take(shots, new)
            )
            labelled = torch.cat([source, in_bands[1]], dim=1)
            truth = torch.cat([batch.labels, take(shot_labels, new)], dim=1)
            by_band = mmd(*(each.unflatten(1, (-1, size)).flatten(0, 1) for each in in_bands))
            optimiser.minimise(
                mean_squared_error(network.head(labelled), truth)
                + settings.mmd_weight * mmd(source, target)
                + settings.subdomain_weight * by_band.unflatten(0, (-1, len(bands))).mean(dim=1)
                + settings.consistency_weight * feature_label_consistency(labelled, truth)
            )
    return stack.model.with_weights(network)


def speed_bands(source: Array, shots: Array, count: int) -> list[tuple[Array, Array]]:
    """The rows of each in every quantile band of the source's speed that both have."""
    speeds = [np.linalg.norm(labels, axis=1) for labels in (source, shots)]
    edges = np.quantile(speeds[0], np.arange(1, count) / count)
    old, new = (np.searchsorted(edges, each) for each in speeds)
    bands = [(np.flatnonzero(old == band), np.flatnonzero(new == band)) for band in range(count)]
    shared = [band for band in bands if all(map(len, band))]
    return shared or [(np.arange(len(source)), np.arange(len(shots)))]
