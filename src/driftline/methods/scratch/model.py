"""The Wiener filter for a continuous target; for a class, a model of each trial's mean inputs."""

from collections.abc import Sequence

from sklearn.linear_model import LogisticRegression

from driftline.methods.interface import Context, Part
from driftline.methods.lda.model import MeansClassifier
from driftline.methods.scratch import ScratchSettings
from driftline.methods.wiener import model as wiener


def fit_logistic(day: Part, settings: ScratchSettings) -> MeansClassifier:
    estimator = LogisticRegression(C=1 / settings.class_penalty, max_iter=1000)
    inputs = wiener.fit_inputs([day], settings)
    return MeansClassifier.fit(estimator, inputs, [day], settings.class_spans)


def fit(
    source: Sequence[Part], settings: ScratchSettings, context: Context
) -> wiener.WienerModel | MeansClassifier:
    if source[-1].classes is None:
        return wiener.fit(source, settings, context)
    return fit_logistic(source[-1], settings)
