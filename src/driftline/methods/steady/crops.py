"""The crops that `steady` learns from. Each day has its own scaling."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.methods.steady.model import SteadyModel, without_bursts
from driftline.part import Part
from driftline.training import Crops
from driftline.training.crops import weighted
from driftline.training.losses import weighted_error

WARM_UP = 8  # A crop's first eighth only fills the state.


def own_inputs(model: SteadyModel, day: Part) -> Array:
    return without_bursts(model.rescaled(day).inputs(day))


def labelled_crops(
    model: SteadyModel, days: Sequence[Part], inputs: Sequence[Array], device: str
) -> Crops:
    """Crops of inputs, and then of each target's labels and weights."""
    arrays = [[x] for x in inputs]
    for own, day in zip(arrays, days, strict=True):
        for labels, task in zip(model.labels.by_target(day), day.tasks.values(), strict=True):
            own += weighted(labels, task.labelled)
    ends = [np.any([task.labelled for task in day.tasks.values()], axis=0) for day in days]
    return Crops(days, arrays, ends, model.crop, device)


def unlabelled_crops(
    model: SteadyModel, days: Sequence[Part], inputs: Sequence[Array], device: str
) -> Crops:
    """Crops of inputs, and of weights that are one where a bin was observed."""
    arrays = [[x, day.valid[:, None].astype("f4")] for x, day in zip(inputs, days, strict=True)]
    return Crops(days, arrays, [day.valid for day in days], model.crop, device)


def after_warm_up(x: Tensor) -> Tensor:
    return x[:, :, x.shape[2] // WARM_UP :]


def mean_error(outputs: Tensor, labels: Sequence[Tensor]) -> Tensor:
    """Each seed's, with all targets weighing the same. `labels` is as in `labelled_crops`."""
    by_target = outputs.split([each.shape[3] for each in labels[::2]], dim=3)
    terms = zip(by_target, labels[::2], labels[1::2], strict=True)
    return torch.stack([weighted_error(*map(after_warm_up, each)) for each in terms]).mean(dim=0)
