"""The crops that `steady` learns from. Each day has its own scaling."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.methods.interface import Array, Part
from driftline.methods.steady.model import SteadyModel, without_bursts
from driftline.training import Crops
from driftline.training.losses import weighted_error

WARM_UP = 8  # A crop's first eighth only fills the state.


def own_inputs(model: SteadyModel, day: Part) -> Array:
    return without_bursts(model.rescaled(day).inputs(day))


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
