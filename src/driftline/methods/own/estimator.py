"""Anything with `fit(X, y)` and `predict(X)`, behind the Wiener filter's preprocessing.

A regressor's row is a bin with those before it. A classifier's is a trial's mean.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags

from driftline.linear.wiener import BINS_AT_ONCE, history
from driftline.methods.interface import Array, Context, Part
from driftline.methods.own import objects
from driftline.methods.regressor import Regressor
from driftline.preprocessing import LabelScaler, Preprocessor, populations, require_classes
from driftline.settings.preprocessing import Smoothing

SMOOTHINGS = {each.kind: each for each in get_args(Smoothing)}


@dataclass(frozen=True, kw_only=True)
class EstimatorModel(objects.Pickled, Regressor):
    taps: int = 1

    def rows(self, x: Array, part: Part, bins: Array) -> Array:
        return x[history(part, bins, self.taps)].reshape(len(bins), -1)

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        def decoded(estimator: Any, rows: Array) -> Array:
            return objects.shaped(
                estimator.predict(rows), (len(rows), self.labels.width), "predict"
            )

        bins, outputs = np.arange(len(x)), []
        first = self.rows(x, part, bins[: objects.PROBED_ROWS])
        self.check_causal(lambda rows: decoded(self.restored(0, context), rows), first)
        chunks = np.array_split(bins, -(-len(bins) // BINS_AT_ONCE))
        for estimator in (self.restored(place, context) for place in range(len(context.seeds))):
            outputs.append(np.vstack([decoded(estimator, self.rows(x, part, a)) for a in chunks]))
        return np.stack(outputs)

    def classify(self, part: Part, context: Context) -> Array:
        def probabilities(place: int, rows: Array) -> Array:
            estimator, one_hot = self.restored(place, context), np.eye(self.labels.width)
            if hasattr(estimator, "predict_proba"):  # It has none for a class that it never met.
                return estimator.predict_proba(rows) @ one_hot[estimator.classes_]
            return one_hot[estimator.predict(rows)]

        self.check_causal(partial(probabilities, 0), means := part.window_means(self.inputs(part)))
        return np.stack([probabilities(each, means.copy()) for each in range(len(context.seeds))])


def fit_regressor(
    source: Sequence[Part], settings: Mapping[str, Any], context: Context
) -> EstimatorModel:
    days, smoothing = populations(source)[-1], settings["smoothing"]
    inputs = Preprocessor(smoothing=SMOOTHINGS[smoothing["kind"]](**smoothing))
    model = replace(_unfitted(days, inputs, settings), taps=settings["taps"])
    x = np.vstack(
        [model.rows(model.inputs(day), day, np.flatnonzero(day.labelled)) for day in days]
    )
    y = np.vstack([model.labels(day)[day.labelled] for day in days])

    def fitted(seed: int) -> Any:
        estimator = objects.made(settings, seed, context.device, ours=("smoothing", "taps"))
        if y.shape[1] > 1 and _has_one_output(estimator):
            estimator = MultiOutputRegressor(estimator)
        estimator.fit(x.copy(), (y if y.shape[1] > 1 else y[:, 0]).copy())
        return estimator

    return replace(model, pickles=objects.pickled(map(fitted, context.seeds)))


def fit_classifier(
    source: Sequence[Part], settings: Mapping[str, Any], context: Context
) -> EstimatorModel:
    y = np.concatenate(require_classes(days := populations(source)[-1]))
    model = _unfitted(days, Preprocessor(), settings)
    x = np.vstack([day.window_means(model.inputs(day)) for day in days])

    def fitted(seed: int) -> Any:
        estimator = objects.made(settings, seed, context.device)
        estimator.fit(x[y >= 0], y[y >= 0])
        return estimator

    return replace(model, pickles=objects.pickled(map(fitted, context.seeds)))


def _unfitted(
    days: Sequence[Part], inputs: Preprocessor, settings: Mapping[str, Any]
) -> EstimatorModel:
    described = objects.described(settings)
    return EstimatorModel(**described, inputs=inputs.fit(days), labels=LabelScaler.fit(days))


def _has_one_output(estimator: Any) -> bool:
    return isinstance(estimator, BaseEstimator) and not get_tags(estimator).target_tags.multi_output
