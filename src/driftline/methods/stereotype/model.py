"""Each class's mean trajectory, and a classifier that picks one for each trial."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Context, Part
from driftline.methods.lda.model import MeansClassifier
from driftline.methods.scratch import ScratchSettings
from driftline.methods.scratch.model import fit_logistic
from driftline.preprocessing import LabelScaler, require_classes
from driftline.settings import Settings


@dataclass(frozen=True)
class StereotypeModel:
    labels: LabelScaler
    chooser: str  # the class target that picks the trajectory
    length: int
    trajectories: dict[str, Array]  # by target: (class, bins since the window's start, output)
    classifiers: dict[str, MeansClassifier] = field(default_factory=dict)  # by target, once adapted

    def classify(self, part: Part, context: Context) -> Array:
        return self.classifiers[context.target].classify(part, context)

    def predict(self, part: Part, context: Context) -> Array:
        centre = self.labels.scalers[self.labels.names.index(context.target)].centre
        outputs = np.tile(centre, (len(context.seeds), len(part.signal), 1))
        classes = self.classifiers[self.chooser].classify(part, context)[0].argmax(axis=1)
        for (start, stop), decoded in zip(part.windows, classes, strict=True):
            mean = self.trajectories[context.target][decoded, : stop - start]
            outputs[:, start : start + len(mean)] = np.where(np.isnan(mean), centre, mean)
        return outputs


def fit(source: Sequence[Part], settings: Settings, context: Context) -> StereotypeModel:
    if not any((labels := LabelScaler.fit(source)).are_classes):
        raise DeclinedError("it needs a class among the targets")
    chooser = labels.names[labels.are_classes.index(True)]
    length = max(int(np.diff(day.windows).max()) for day in source)
    continuous = [name for name, task in source[0].tasks.items() if task.classes is None]
    means = {name: _mean_trajectories(source, name, chooser, length) for name in continuous}
    return StereotypeModel(labels, chooser, length, means)


def adapt(
    model: StereotypeModel, day: Part, settings: ScratchSettings, context: Context
) -> StereotypeModel:
    """The source's means are steadier, and the day's are its own, so each counts half."""
    means, classifiers = {}, {}
    for name, task in day.tasks.items():
        if task.classes is None:
            both = _mean_trajectories([day], name, model.chooser, model.length)
            both = np.ma.masked_invalid([both, model.trajectories[name]])
            means[name] = both.mean(axis=0).filled(np.nan)
        else:
            classifiers[name] = fit_logistic(task, settings)
    return replace(model, trajectories=means, classifiers=classifiers)


def _mean_trajectories(days: Sequence[Part], target: str, chooser: str, length: int) -> Array:
    """NaN where no trial has a label."""
    count, outputs = (days[0].tasks[each].known_labels.shape[1] for each in (chooser, target))
    sums, seen = np.zeros((count, length, outputs)), np.zeros((count, length, 1))
    for day in days:
        own, (classes,) = day.tasks[target], require_classes([day.tasks[chooser]])
        labelled, known = own.labelled, classes >= 0
        for (start, stop), each in zip(day.windows[known], classes[known], strict=True):
            places = np.flatnonzero(labelled[start:stop][:length])
            sums[each, places] += own.known_labels[start + places]
            seen[each, places] += 1
    return sums / np.where(seen, seen, np.nan)
