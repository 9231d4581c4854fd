"""The Wiener filter for a continuous target; for a class, a model of each trial's mean inputs."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.methods.scratch import ScratchSettings
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context


def fit(source: Sequence[Part], settings: ScratchSettings, context: Context) -> Bundle:
    if source[-1].classes is None:
        return wiener.fit(source, settings, context)
    return fit_classifier(source[-1], settings)


def fit_classifier(day: Part, settings: ScratchSettings) -> Bundle:
    assert day.classes is not None
    model = frontend.fit_frontend([day], settings.smoothing, settings.robust)
    model, known = model | Bundle(info={"spans": settings.class_spans}), day.classes >= 0
    if len(set(day.classes[known])) < 2:
        raise DeclinedError("it needs labelled trials of two classes")
    means = _span_means(model, day)[known].astype(np.float64)
    found = LogisticRegression(C=1 / settings.class_penalty, max_iter=1000)
    found.fit(means, day.classes[known])
    weights = np.zeros((1 + means.shape[1], day.known_labels.shape[1]))
    weights[0] = -np.inf  # for a class without a labelled trial
    weights[0, found.classes_] = 0
    # Of two classes, only the second has weights.
    weights[:, found.classes_[-len(found.coef_) :]] = np.vstack([found.intercept_, found.coef_.T])
    return model | Bundle({"class_weights": weights})


def classify(model: Bundle, part: Part, context: Context) -> Array:
    means, weights = _span_means(model, part), model.arrays["class_weights"]
    return frontend.for_each_seed(softmax(means @ weights[1:] + weights[0], axis=1), context)


def _span_means(model: Bundle, part: Part) -> Array:
    """(trial, span × channel). Repeating each bin lets any length divide into equal spans."""
    inputs, valid, spans = frontend.inputs(model, part), part.valid, model.info["spans"]
    trials = (inputs[a:b][valid[a:b]].repeat(spans, axis=0) for a, b in part.windows)
    return np.array(
        [each.reshape(spans, -1, each.shape[1]).mean(axis=1).ravel() for each in trials]
    )
