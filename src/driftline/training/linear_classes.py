"""A linear classifier of scikit-learn's, kept as one array."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context


def fit(estimator: Any, days: Sequence[Part], features: Sequence[Array]) -> Bundle:
    """From each day's (trial, feature)."""
    classes, x = np.concatenate(frontend.require_classes(days)), np.concatenate(features)
    known = classes >= 0
    if len(set(classes[known])) < 2:
        raise DeclinedError("it needs labelled trials of two classes")
    found = estimator.fit(x[known].astype(np.float64), classes[known])
    weights = np.zeros((1 + x.shape[1], days[0].known_labels.shape[1]))
    weights[0] = -np.inf  # for a class without a labelled trial
    weights[0, found.classes_] = 0
    # Of two classes, only the second has weights.
    weights[:, found.classes_[-len(found.coef_) :]] = np.vstack([found.intercept_, found.coef_.T])
    return Bundle({"class_weights": weights})


def chances(model: Bundle, features: Array, context: Context) -> Array:
    weights = model.arrays["class_weights"]
    return frontend.for_each_seed(softmax(features @ weights[1:] + weights[0], axis=1), context)
