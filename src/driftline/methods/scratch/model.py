"""The Wiener filter for a continuous target; for a class, a model of each trial's mean inputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from driftline.bundle import Array
from driftline.context import Context
from driftline.linear.classifier import LinearClassifier
from driftline.methods.scratch import ScratchSettings
from driftline.methods.wiener import model as wiener
from driftline.part import Part
from driftline.preprocessing import Preprocessor


@dataclass(frozen=True)
class LogisticModel:
    inputs: Preprocessor
    spans: int  # of a trial, averaged apart
    regression: LinearClassifier

    @classmethod
    def fit(cls, day: Part, settings: ScratchSettings) -> "LogisticModel":
        inputs, spans = wiener.fit_inputs([day], settings), settings.class_spans
        estimator = LogisticRegression(C=1 / settings.class_penalty, max_iter=1000)
        means = _span_means(inputs(day), day, spans)
        return cls(inputs, spans, LinearClassifier.fit(estimator, [day], [means]))

    def classify(self, part: Part, context: Context) -> Array:
        means = _span_means(self.inputs(part), part, self.spans)
        return self.regression.probabilities(means, len(context.seeds))


def fit(
    source: Sequence[Part], settings: ScratchSettings, context: Context
) -> wiener.WienerModel | LogisticModel:
    if source[-1].classes is None:
        return wiener.fit(source, settings, context)
    return LogisticModel.fit(source[-1], settings)


def _span_means(x: Array, part: Part, spans: int) -> Array:
    """(trial, span × channel). Repeating each bin lets any length divide into equal spans."""
    valid = part.valid
    trials = (x[a:b][valid[a:b]].repeat(spans, axis=0) for a, b in part.windows)
    return np.array([each.reshape(spans, -1, x.shape[1]).mean(axis=1).ravel() for each in trials])
