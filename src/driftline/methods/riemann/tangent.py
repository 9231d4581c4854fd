"""Each person's covariances are taken to the tangent space at their own mean at rest."""

from collections.abc import Sequence

import numpy as np
from pyriemann.geometry.covariance import covariances
from pyriemann.geometry.mean import mean_logeuclid
from pyriemann.geometry.tangentspace import tangent_space
from sklearn.linear_model import LogisticRegression

from driftline.bundle import Array, Bundle
from driftline.methods.riemann import RiemannSettings
from driftline.part import Part
from driftline.settings import Settings
from driftline.training import linear_classes, waveforms
from driftline.training.context import Context

FLOOR = 1e-18  # V². It keeps the covariance of a flat piece positive.


def fit(source: Sequence[Part], settings: RiemannSettings, context: Context) -> Bundle:
    """Until it is adapted, the model takes a person's rest to be the sources' mean."""
    model = waveforms.described(source, settings)
    at_rest = np.array([_at_rest(model, waveforms.rest_of(day)) for day in source])
    features = [_features(model, *each) for each in zip(source, at_rest, strict=True)]
    estimator = LogisticRegression(C=1 / settings.penalty, max_iter=1000)
    model |= linear_classes.fit(estimator, source, features)
    return model | Bundle({"at_rest": mean_logeuclid(at_rest)})


def adapt(model: Bundle, rest: Part, settings: Settings, context: Context) -> Bundle:
    return model | Bundle({"at_rest": _at_rest(model, rest)})


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return linear_classes.chances(model, _features(model, part, model.arrays["at_rest"]), context)


def _at_rest(model: Bundle, rest: Part) -> Array:
    return mean_logeuclid(_covariances(waveforms.rests(model, rest)))


def _features(model: Bundle, part: Part, at_rest: Array) -> Array:
    return tangent_space(_covariances(waveforms.trials(model, part)), at_rest)


def _covariances(pieces: Array) -> Array:
    return covariances(pieces.astype(np.float64), "oas") + FLOOR * np.eye(pieces.shape[1])
