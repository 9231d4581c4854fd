"""Tensors have the shape (member, sample, width)."""

import numpy as np
import torch

from driftline.bundle import Array, Bundle
from driftline.methods.sesa import SesaSettings
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.finetuning import FineTuner, prepare
from driftline.training.losses import feature_label_consistency, mean_squared_error, mmd
from driftline.training.stack import Stack
from driftline.training.streams import take


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: SesaSettings, context: Context) -> Bundle:
    """Days differ in their bands, so each has a stack to itself."""
    case = prepare(model, day, settings, context)
    stack = Stack([case], context, "adapt")
    tuner = FineTuner(stack)
    shots, shot_labels = (
        torch.tensor(each, device=context.device) for each in frontend.samples(case.model, [day])
    )
    labels = [
        np.concatenate([each.known_labels[each.labelled] for each in days])
        for days in (context.source, [day])
    ]
    bands = [
        [torch.tensor(rows, device=context.device) for rows in band]
        for band in speed_bands(labels[0], labels[1], settings.subdomains)
    ]
    size = max(settings.adapt_batch // len(bands), 4)
    for batch in tuner.batches():
        # Equally many from each band, on the source and among the shots.
        old, new = (
            torch.cat([rows[stack.streams.integers(len(rows), size)] for rows in side], dim=1)
            for side in zip(*bands, strict=True)
        )
        source, target, old_bands, new_bands = tuner.features(
            batch.source, batch.target, stack.samples["source"][old], take(shots, new)
        )
        labelled = torch.cat([source, new_bands], dim=1)
        truth = torch.cat([batch.labels, take(shot_labels, new)], dim=1)
        by_band = (each.unflatten(1, (-1, size)).flatten(0, 1) for each in (old_bands, new_bands))
        tuner.optimiser.step(
            mean_squared_error(tuner.network.head(labelled), truth)
            + settings.mmd_weight * mmd(source, target)
            + settings.subdomain_weight * mmd(*by_band).unflatten(0, (-1, len(bands))).mean(dim=1)
            + settings.consistency_weight * feature_label_consistency(labelled, truth)
        )
    return stack.models(tuner.network)[0]


def speed_bands(source: Array, shots: Array, count: int) -> list[tuple[Array, Array]]:
    """The rows of each in every quantile band of the source's speed that both have."""
    speeds = [np.linalg.norm(labels, axis=1) for labels in (source, shots)]
    edges = np.quantile(speeds[0], np.arange(1, count) / count)
    old, new = (np.searchsorted(edges, each) for each in speeds)
    bands = [(np.flatnonzero(old == band), np.flatnonzero(new == band)) for band in range(count)]
    shared = [band for band in bands if all(map(len, band))]
    return shared or [(np.arange(len(source)), np.arange(len(shots)))]
