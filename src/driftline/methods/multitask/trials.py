"""Batches of labelled trials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Part
from driftline.methods.multitask.model import MultiTaskModel
from driftline.nn import Generators
from driftline.training import PaddedTrials
from driftline.training.crops import weighted


class Batch(NamedTuple):
    """Each tensor starts with (seed, trial)."""

    x: Tensor  # (…, bin, unit)
    mask: Tensor  # (…, bin, 1)
    filters: Tensor
    days: Tensor
    labels: list[Tensor]  # for each task, (…, bin, output) or (…, class); then its weight


class LabelledTrials:
    def __init__(self, model: MultiTaskModel, days: Sequence[Part], device: str) -> None:
        trials = [_labelled(PaddedTrials.of(day, model.longest)) for day in days]
        if not any(map(len, trials)):
            raise DeclinedError("it has no labelled trial")
        length = max(each.bins.shape[1] for each in trials)
        by_day = [_arrays(model, each, day, length) for day, each in enumerate(trials)]
        joined = (np.concatenate(each) for each in zip(*by_day, strict=True))
        self._tensors = [torch.as_tensor(each, device=device) for each in joined]

    def draw(self, rng: Generators, count: int) -> Batch:
        x, mask, filters, days, *labels = rng.sample(self._tensors, count)
        return Batch(x, mask, filters, days, labels)


def _labelled(trials: PaddedTrials) -> PaddedTrials:
    known = np.any([task.labelled for task in trials.part.tasks.values()], axis=0)
    return trials[(known[trials.bins] & trials.mask).any(axis=1)]


def _arrays(model: MultiTaskModel, trials: PaddedTrials, day: int, length: int) -> list[Array]:
    inputs, index = model.population_of(part := trials.part)
    arrays = [
        trials.rows(inputs(part), length, model.units),
        trials.rows(part.valid[:, None], length),
    ]
    arrays += [np.full(len(trials), index), np.full(len(trials), day)]
    for task, labels in zip(part.tasks.values(), model.labels.by_target(part), strict=True):
        if task.classes is None:
            arrays.append(trials.rows(np.hstack(weighted(labels, task.labelled)), length))
        else:
            classes = task.classes[trials.windows, None]
            one_hot = classes == np.arange(labels.shape[1])
            arrays.append(np.hstack([one_hot, classes >= 0]).astype(np.float32))
    return arrays
