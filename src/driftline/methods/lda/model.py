"""One vector for each trial, and scikit-learn's linear discriminant."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from driftline.linear.classifier import LinearClassifier
from driftline.methods.interface import Array, Context, Part
from driftline.methods.lda import LdaSettings
from driftline.preprocessing import Preprocessor, Scaler, active_channels, require_classes


@dataclass(frozen=True)
class MeansClassifier:
    """A linear classifier of each trial's mean inputs."""

    inputs: Preprocessor
    spans: int  # of a trial, averaged apart
    linear: LinearClassifier

    @classmethod
    def fit(cls, estimator: Any, inputs: Preprocessor, days: Sequence[Part], spans: int) -> Self:
        means = [_span_means(inputs(day), day, spans) for day in days]
        return cls(inputs, spans, LinearClassifier.fit(estimator, days, means))

    def classify(self, part: Part, context: Context) -> Array:
        means = _span_means(self.inputs(part), part, self.spans)
        return self.linear.probabilities(means, len(context.seeds))


def fit(source: Sequence[Part], settings: LdaSettings, context: Context) -> MeansClassifier:
    require_classes(source)
    unscaled = Scaler(robust=False)
    roots = Preprocessor(channels=active_channels(source), square_root=True, scaler=unscaled)
    shrinkage = "auto" if settings.shrinkage is None else settings.shrinkage
    estimator = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    return MeansClassifier.fit(estimator, roots, source, spans=1)


def _span_means(x: Array, part: Part, spans: int) -> Array:
    """(trial, span × channel). Repeating each bin lets any length divide into equal spans."""
    valid = part.valid
    trials = (x[a:b][valid[a:b]].repeat(spans, axis=0) for a, b in part.windows)
    return np.array([each.reshape(spans, -1, x.shape[1]).mean(axis=1).ravel() for each in trials])
