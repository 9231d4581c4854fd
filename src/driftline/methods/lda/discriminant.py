"""One vector for each trial, and scikit-learn's linear discriminant."""

from collections.abc import Sequence

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from driftline.bundle import Array, Bundle
from driftline.methods.lda import LdaSettings
from driftline.part import Part
from driftline.training import frontend, linear_classes
from driftline.training.context import Context
from driftline.training.settings import Unsmoothed


def fit(source: Sequence[Part], settings: LdaSettings, context: Context) -> Bundle:
    frontend.require_classes(source)
    model = frontend.choose_channels(source, Unsmoothed())
    shrinkage = "auto" if settings.shrinkage is None else settings.shrinkage
    estimator = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    return model | linear_classes.fit(estimator, source, [_means(model, day) for day in source])


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return linear_classes.chances(model, _means(model, part), context)


def _means(model: Bundle, part: Part) -> Array:
    return part.window_means(frontend.smoothed(model, frontend.rooted(part)))
