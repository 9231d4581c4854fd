"""B = B_ridge·V·Vᵀ, where V holds the top right singular vectors of the source's X·B_ridge."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.methods.scratch import ShotFilter
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.training import frontend, ridge, tasks
from driftline.training.context import Context

NO_WEIGHTS = np.array([np.inf])  # the penalty that leaves only the mean


def fit(source: Sequence[Part], settings: ShotFilter, context: Context) -> Bundle:
    model, fitted = tasks.describe_tasks(source), []
    for day in (_with_all_labels(model, each) for each in source):
        own = wiener.fit([day], settings, context)
        fitted.append(wiener.predict(own, day, context)[0, day.labelled])
    rows = np.concatenate(fitted).astype(np.float64)
    directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).Vh.T
    return model | Bundle({"directions": directions})


def adapt(model: Bundle, day: Part, settings: ShotFilter, context: Context) -> Bundle:
    """The directions are orthonormal, so each adds its own part to the cross-validated error."""
    joined, directions = _with_all_labels(model, day), model.arrays["directions"]
    front = frontend.fit_frontend([joined], settings.smoothing, settings.robust)
    inputs = frontend.inputs(front, day)
    turned = replace(joined, labels=joined.known_labels @ directions)
    folds = ridge.fold_moments([turned], [inputs], [turned.known_labels], settings)
    errors, of_mean = map(folds.held_out_errors, (ridge.PENALTIES, NO_WEIGHTS))
    gains = (errors - of_mean).cumsum(axis=1)  # (penalty, rank − 1)
    penalty, last = np.unravel_index(gains.argmin(), gains.shape)
    kept, mean = folds.coefficients(np.r_[ridge.PENALTIES[penalty], NO_WEIGHTS])
    coefficients = np.where(np.arange(kept.shape[1]) <= last, kept, mean) @ directions.T
    arrays = {"filters": coefficients.astype(np.float32)}
    return model | front | Bundle(arrays, {"rank": int(last) + 1})


def predict(model: Bundle, part: Part, context: Context) -> Array:
    return wiener.predict(_one_filter(model, context), part, context)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    return wiener.stream(_one_filter(model, context), channels, bin_s, context)


def _with_all_labels(model: Bundle, day: Part) -> Part:
    """Scaled, side by side."""
    own = enumerate(day.tasks.values())
    labels = [frontend.scaled_labels(tasks.task(model, index), each) for index, each in own]
    return replace(day, labels=np.hstack(labels), classes=None, targets={})


def _one_filter(model: Bundle, context: Context) -> Bundle:
    index = tasks.asked(model, context)
    sizes = [len(tasks.task(model, each).arrays["label_centre"]) for each in range(index + 1)]
    columns = model.arrays["filters"][:, sum(sizes[:-1]) : sum(sizes)]
    return model | tasks.task(model, index) | Bundle({"filter": columns})
