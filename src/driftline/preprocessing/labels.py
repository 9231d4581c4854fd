"""A model's targets, and their scaling."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.preprocessing.scaler import Scaler


@dataclass(frozen=True)
class LabelScaler:
    """A model's outputs are its targets' side by side. A single-task model's one has no name."""

    names: tuple[str, ...]
    are_classes: tuple[bool, ...]
    scalers: tuple[Scaler, ...]

    @classmethod
    def fit(cls, days: Sequence[Part]) -> "LabelScaler":
        tasks = days[0].tasks
        scalers = tuple(_scaler([day.tasks[name] for day in days]) for name in tasks)
        return cls(tuple(tasks), tuple(t.classes is not None for t in tasks.values()), scalers)

    @property
    def widths(self) -> list[int]:
        return [len(each.centre) for each in self.scalers]

    @property
    def width(self) -> int:
        return sum(self.widths)

    def by_target(self, day: Part) -> list[Array]:
        """Each target's scaled labels (time, output), with NaN where they are unknown."""
        pairs = zip(self.scalers, day.tasks.values(), strict=True)
        return [scaler.transform(task.known_labels) for scaler, task in pairs]

    def __call__(self, day: Part) -> Array:
        return np.hstack(self.by_target(day))

    def in_unit(self, outputs: Array, target: str) -> Array:
        """One target's share of the model's outputs (…, output), in its own unit."""
        index, widths = self.names.index(target), self.widths
        first = sum(widths[:index])
        return self.scalers[index].inverse_transform(outputs[..., first : first + widths[index]])


def require_classes(days: Sequence[Part]) -> list[Array]:
    if days[0].classes is None:
        raise DeclinedError("it classifies trials, and this target is continuous")
    return [day.classes for day in days if day.classes is not None]


def _scaler(days: Sequence[Part]) -> Scaler:
    labels = np.concatenate([day.known_labels[day.labelled] for day in days]).astype(np.float64)
    if len(labels) < 2:
        raise DeclinedError("it needs at least two labelled bins")
    # One scale for all outputs keeps the geometry of the movement.
    return Scaler(robust=False, per_channel=False).fit(labels)
