"""Trajectories are (class, bins since the window's start, output)."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.methods.scratch import ScratchSettings, linear
from driftline.part import Part
from driftline.settings import Settings
from driftline.training import frontend, tasks
from driftline.training.context import Context


def fit(source: Sequence[Part], settings: Settings, context: Context) -> Bundle:
    model = tasks.describe_tasks(source)
    if not any(model.info["are_classes"]):
        raise DeclinedError("it needs a class among the targets")
    length = max(int(np.diff(day.windows).max()) for day in source)
    return model | Bundle(_trajectories(model, source, length), {"length": length})


def adapt(model: Bundle, day: Part, settings: ScratchSettings, context: Context) -> Bundle:
    """The source's means are steadier, and the day's are its own, so each counts half."""
    mixed = {}
    for name, own in _trajectories(model, [day], model.info["length"]).items():
        both = np.ma.masked_invalid([own, model.arrays[name]])
        mixed[name] = both.mean(axis=0).filled(np.nan)
    for index, each in enumerate(day.tasks.values()):
        if each.classes is not None:
            model |= linear.fit_classifier(each, settings).under(f"classifier{index}")
    return model | Bundle(mixed)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return linear.classify(model.inner(f"classifier{tasks.asked(model, context)}"), part, context)


def predict(model: Bundle, part: Part, context: Context) -> Array:
    index, classifier = tasks.asked(model, context), model.inner(f"classifier{_chooser(model)}")
    means, centre = model.arrays[f"means{index}"], tasks.task(model, index).arrays["label_centre"]
    outputs = np.tile(centre, (len(part.signal), 1))
    classes = linear.classify(classifier, part, context)
    for (start, stop), decoded in zip(part.windows, classes[0].argmax(axis=1), strict=True):
        mean = means[decoded, : stop - start]
        outputs[start : start + len(mean)] = np.where(np.isnan(mean), centre, mean)
    return frontend.for_each_seed(outputs, context)


def _chooser(model: Bundle) -> int:
    return model.info["are_classes"].index(True)


def _trajectories(model: Bundle, days: Sequence[Part], length: int) -> dict[str, Array]:
    """Of each continuous target. NaN where no trial has a label."""
    chooser, found = model.info["tasks"][_chooser(model)], {}
    for index, name in enumerate(model.info["tasks"]):
        if model.info["are_classes"][index]:
            continue
        count, outputs = (days[0].tasks[each].known_labels.shape[1] for each in (chooser, name))
        sums, seen = np.zeros((count, length, outputs)), np.zeros((count, length, 1))
        for day in days:
            own, classes = day.tasks[name], day.tasks[chooser].classes
            assert classes is not None
            labelled = own.labelled
            for (start, stop), each in zip(
                day.windows[classes >= 0], classes[classes >= 0], strict=True
            ):
                places = np.flatnonzero(labelled[start:stop][:length])
                sums[each, places] += own.known_labels[start + places]
                seen[each, places] += 1
        found[f"means{index}"] = sums / np.where(seen, seen, np.nan)
    return found
