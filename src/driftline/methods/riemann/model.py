"""Each person's covariances are taken to the tangent space at their own mean at rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from pyriemann.geometry.covariance import covariances
from pyriemann.geometry.mean import mean_logeuclid
from pyriemann.geometry.tangentspace import tangent_space
from sklearn.linear_model import LogisticRegression

from driftline.linear.classifier import LinearClassifier
from driftline.methods.interface import Array, Context, Part
from driftline.methods.riemann import RiemannSettings
from driftline.preprocessing.waveforms import Epocher
from driftline.settings import Settings

FLOOR = 1e-18  # V². It keeps the covariance of a flat trial positive.


@dataclass(frozen=True)
class RiemannModel:
    epocher: Epocher
    at_rest: Array  # the person's mean covariance; until adapted, the source people's mean
    regression: LinearClassifier

    def classify(self, part: Part, context: Context) -> Array:
        features = tangent_space(_covariances(self.epocher.trials(part)), self.at_rest)
        return self.regression.probabilities(features, len(context.seeds))


def fit(source: Sequence[Part], settings: RiemannSettings, context: Context) -> RiemannModel:
    epocher = Epocher.fit(source, settings.rate_hz)
    at_rest = np.array([mean_logeuclid(_covariances(epocher.rests(day.rest))) for day in source])
    features = [*map(tangent_space, (_covariances(epocher.trials(day)) for day in source), at_rest)]
    estimator = LogisticRegression(C=1 / settings.penalty, max_iter=1000)
    regression = LinearClassifier.fit(estimator, source, features)
    return RiemannModel(epocher, mean_logeuclid(at_rest), regression)


def adapt(model: RiemannModel, rest: Part, settings: Settings, context: Context) -> RiemannModel:
    return replace(model, at_rest=mean_logeuclid(_covariances(model.epocher.rests(rest))))


def _covariances(trials: Array) -> Array:
    return covariances(trials.astype(np.float64), "oas") + FLOOR * np.eye(trials.shape[1])
