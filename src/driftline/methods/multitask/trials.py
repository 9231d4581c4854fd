"""Labelled trials on the device, and the model's record of their units and targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend, tasks, windows
from driftline.training.pieces import Pieces
from driftline.training.streams import Streams


class Batch(NamedTuple):
    """Each tensor starts with (member, trial)."""

    x: Tensor  # (…, bin, unit)
    inside: Tensor  # (…, bin, 1)
    filters: Tensor
    days: Tensor
    labels: list[Tensor]  # for each task, (…, bin, output) or (…, class); then its weight


def with_populations(model: Bundle, groups: Sequence[Sequence[Part]]) -> Bundle:
    """A front end for each group of days that share their channels."""
    for index, days in enumerate(groups):
        model |= frontend.own_inputs(days, model.info["smoothing"]).under(f"population{index}")
    return model | Bundle(info={"populations": len(groups)})


def front_ends(model: Bundle) -> list[Bundle]:
    return [model.inner(f"population{index}") for index in range(model.info["populations"])]


def population_of(model: Bundle, part: Part) -> int | None:
    shared = [len({*part.channels} & {*each.info["channels"]}) for each in front_ends(model)]
    return int(np.argmax(shared)) if any(shared) else None


def inputs_of(model: Bundle, part: Part) -> tuple[Array, int]:
    """Its scaled bins, and which spatial filter reads them."""
    if (index := population_of(model, part)) is None:
        raise DeclinedError(frontend.UNMATCHED)
    inputs = frontend.inputs(front_ends(model)[index], part)
    return inputs, 0 if model.info["shared_filter"] else index


def most_units(model: Bundle) -> int:
    return max(len(each.info["channels"]) for each in front_ends(model))


@dataclass(frozen=True)
class Trials:
    arrays: list[Tensor]

    @classmethod
    def of(cls, model: Bundle, days: Sequence[Part], units: int, device: str) -> "Trials":
        pieces = [_labelled(Pieces.of(day, model.info["longest"])) for day in days]
        if not any(map(len, pieces)):
            raise DeclinedError("it has no labelled trial")
        length = max(each.bins.shape[1] for each in pieces)
        by_day = [_arrays(model, each, day, length, units) for day, each in enumerate(pieces)]
        joined = (np.concatenate(each) for each in zip(*by_day, strict=True))
        return cls([torch.as_tensor(each, device=device) for each in joined])

    def draw(self, streams: Streams, count: int) -> Batch:
        x, inside, filters, days, *labels = streams.samples(self.arrays, count)
        return Batch(x, inside, filters, days, labels)


def _labelled(pieces: Pieces) -> Pieces:
    known = np.any([task.labelled for task in pieces.part.tasks.values()], axis=0)
    return pieces.only((known[pieces.bins] & pieces.inside).any(axis=1))


def _arrays(model: Bundle, pieces: Pieces, day: int, length: int, units: int) -> list[Array]:
    inputs, filter_index = inputs_of(model, pieces.part)
    arrays = [pieces.rows(inputs, length, units), pieces.rows(pieces.part.valid[:, None], length)]
    arrays += [np.full(len(pieces), filter_index), np.full(len(pieces), day)]
    for index, task in enumerate(pieces.part.tasks.values()):
        if task.classes is None:
            labels = frontend.scaled_labels(tasks.task(model, index), task)
            arrays.append(pieces.rows(np.hstack(windows.known(labels, task.labelled)), length))
        else:
            classes = task.classes[pieces.windows, None]
            columns = classes == np.arange(task.known_labels.shape[1])
            arrays.append(np.hstack([columns, classes >= 0]).astype(np.float32))
    return arrays
