"""The Wiener filter for a continuous target; for a class, a model of each trial's mean inputs."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from driftline.bundle import Array, Bundle
from driftline.methods.scratch import ScratchSettings
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.training import frontend, linear_classes
from driftline.training.context import Context


def fit(source: Sequence[Part], settings: ScratchSettings, context: Context) -> Bundle:
    if source[-1].classes is None:
        return wiener.fit(source, settings, context)
    return fit_classifier(source[-1], settings)


def fit_classifier(day: Part, settings: ScratchSettings) -> Bundle:
    model = frontend.fit_frontend([day], settings.smoothing, settings.robust)
    model |= Bundle(info={"spans": settings.class_spans})
    estimator = LogisticRegression(C=1 / settings.class_penalty, max_iter=1000)
    return model | linear_classes.fit(estimator, [day], [_span_means(model, day)])


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return linear_classes.chances(model, _span_means(model, part), context)


def _span_means(model: Bundle, part: Part) -> Array:
    """(trial, span × channel). Repeating each bin lets any length divide into equal spans."""
    inputs, valid, spans = frontend.inputs(model, part), part.valid, model.info["spans"]
    trials = (inputs[a:b][valid[a:b]].repeat(spans, axis=0) for a, b in part.windows)
    return np.array(
        [each.reshape(spans, -1, each.shape[1]).mean(axis=1).ravel() for each in trials]
    )
