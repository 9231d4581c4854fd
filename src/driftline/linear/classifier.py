"""A linear classifier of scikit-learn's, kept as one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.preprocessing import require_classes


@dataclass(frozen=True)
class LinearClassifier:
    weights: Array  # (1 + feature, class); the first row is the intercept

    @classmethod
    def fit(
        cls, estimator: Any, days: Sequence[Part], features: Sequence[Array]
    ) -> "LinearClassifier":
        """Fits the estimator to each day's (trial, feature)."""
        classes, x = np.concatenate(require_classes(days)), np.concatenate(features)
        known = classes >= 0
        if len(set(classes[known])) < 2:
            raise DeclinedError("it needs labelled trials of two classes")
        found = estimator.fit(x[known].astype(np.float64), classes[known])
        weights = np.zeros((1 + x.shape[1], days[0].known_labels.shape[1]))
        weights[0] = -np.inf  # for a class without a labelled trial
        weights[0, found.classes_] = 0
        columns = found.classes_[-len(found.coef_) :]  # Of two, only the second has weights.
        weights[:, columns] = np.vstack([found.intercept_, found.coef_.T])
        return cls(weights)

    def probabilities(self, features: Array, seeds: int) -> Array:
        """(seed, trial, class), alike for every seed."""
        found = softmax(features @ self.weights[1:] + self.weights[0], axis=1)
        return np.broadcast_to(found, (seeds, *found.shape))
