"""Anything with `fit(X, y)` and `predict(X)`, behind the Wiener filter's front end.

A regressor's row is a bin with those before it. A classifier's is a trial's mean.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags

from driftline.bundle import Array, Bundle
from driftline.methods.own import objects
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.ridge import BINS_AT_ONCE, history
from driftline.training.settings import Unsmoothed


def fit_regressor(source: Sequence[Part], settings: Mapping[str, Any], context: Context) -> Bundle:
    source, model = _front_end(source, settings)
    model |= Bundle(info={"smoothing": settings["smoothing"], "taps": settings["taps"]})
    model = frontend.scaled_on(model, source)
    x = np.vstack(
        [_rows(model, frontend.inputs(model, d), d, np.flatnonzero(d.labelled)) for d in source]
    )
    y = np.vstack([frontend.scaled_labels(model, day)[day.labelled] for day in source])

    def fitted(seed: int) -> Any:
        estimator = objects.made(settings, seed, context.device, ours=("smoothing", "taps"))
        if y.shape[1] > 1 and _has_one_output(estimator):
            estimator = MultiOutputRegressor(estimator)
        estimator.fit(x.copy(), (y if y.shape[1] > 1 else y[:, 0]).copy())
        return estimator

    return model | objects.kept(map(fitted, context.seeds))


def predict(model: Bundle, part: Part, context: Context) -> Array:
    inputs, bins, width = frontend.inputs(model, part), np.arange(len(part.signal)), _width(model)

    def decoded(estimator: Any, rows: Array) -> Array:
        return objects.shaped(estimator.predict(rows), (len(rows), width), "predict")

    _check(model, decoded, _rows(model, inputs, part, bins[: objects.PROBED_ROWS]), context)
    chunks = np.array_split(bins, -(-len(bins) // BINS_AT_ONCE))
    outputs = [
        np.vstack([decoded(estimator, _rows(model, inputs, part, each)) for each in chunks])
        for estimator in (objects.restored(model, i, context) for i in range(len(context.seeds)))
    ]
    return frontend.in_target_unit(model, np.stack(outputs))


def fit_classifier(source: Sequence[Part], settings: Mapping[str, Any], context: Context) -> Bundle:
    frontend.require_classes(source)
    source, model = _front_end(source, settings)
    model, classes = frontend.scaled_on(model, source), frontend.require_classes(source)
    x, y = np.vstack([_means(model, day) for day in source]), np.concatenate(classes)

    def fitted(seed: int) -> Any:
        estimator = objects.made(settings, seed, context.device)
        estimator.fit(x[y >= 0], y[y >= 0])
        return estimator

    return model | objects.kept(map(fitted, context.seeds))


def classify(model: Bundle, part: Part, context: Context) -> Array:
    def chances(estimator: Any, rows: Array) -> Array:
        columns = np.eye(_width(model))
        if hasattr(estimator, "predict_proba"):  # It has none for a class that it never met.
            return estimator.predict_proba(rows) @ columns[estimator.classes_]
        return columns[estimator.predict(rows)]

    _check(model, chances, means := _means(model, part), context)
    places = range(len(context.seeds))
    return np.stack([chances(objects.restored(model, i, context), means.copy()) for i in places])


def _front_end(source: Sequence[Part], settings: Mapping[str, Any]) -> tuple[list[Part], Bundle]:
    days, definition = frontend.populations(source)[-1], settings["definition"]
    causal = bool(getattr(objects.find(definition), "causal", True))
    model = frontend.choose_channels(days, Unsmoothed()) | frontend.label_scaling(days)
    return days, model | Bundle(info={"name": definition.partition(":")[2], "causal": causal})


def _check(
    model: Bundle, apply: Callable[[Any, Array], Array], rows: Array, context: Context
) -> None:
    if model.info["causal"]:
        objects.check_causal(
            lambda each: apply(objects.restored(model, 0, context), each), rows, model.info["name"]
        )


def _has_one_output(estimator: Any) -> bool:
    return isinstance(estimator, BaseEstimator) and not get_tags(estimator).target_tags.multi_output


def _width(model: Bundle) -> int:
    return len(model.arrays["label_centre"])


def _rows(model: Bundle, inputs: Array, part: Part, bins: Array) -> Array:
    return inputs[history(part, bins, model.info["taps"])].reshape(len(bins), -1)


def _means(model: Bundle, part: Part) -> Array:
    return part.window_means(frontend.inputs(model, part))
