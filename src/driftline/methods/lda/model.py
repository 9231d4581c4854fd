"""One vector for each trial, and scikit-learn's linear discriminant."""

from collections.abc import Sequence
from dataclasses import dataclass

from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from driftline.bundle import Array
from driftline.context import Context
from driftline.linear.classifier import LinearClassifier
from driftline.methods.lda import LdaSettings
from driftline.part import Part
from driftline.preprocessing import Preprocessor, active_channels, require_classes


@dataclass(frozen=True)
class LdaModel:
    inputs: Preprocessor
    discriminant: LinearClassifier

    def classify(self, part: Part, context: Context) -> Array:
        means = part.window_means(self.inputs.unscaled(part))
        return self.discriminant.probabilities(means, len(context.seeds))


def fit(source: Sequence[Part], settings: LdaSettings, context: Context) -> LdaModel:
    require_classes(source)
    inputs = Preprocessor(channels=active_channels(source), square_root=True)
    shrinkage = "auto" if settings.shrinkage is None else settings.shrinkage
    estimator = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage)
    means = [day.window_means(inputs.unscaled(day)) for day in source]
    return LdaModel(inputs, LinearClassifier.fit(estimator, source, means))
