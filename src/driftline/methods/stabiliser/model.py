"""Factors on each day, and the rotation between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import FactorAnalysis

from driftline.errors import DeclinedError
from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.stabiliser import AlignmentSettings, FactorSettings
from driftline.preprocessing import LabelScaler, Preprocessor

LEAST_PRIVATE_VARIANCE = 0.1
LEAST_LOADING = 0.01


@dataclass(frozen=True, kw_only=True)
class StabiliserModel(Regressor):
    loadings: Array  # (channel, factor), of the source
    projection: Array  # from today's channels to the source's factors
    filter: WienerFilter

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self.filter(x @ self.projection, part)

    def decode_stream(self, context: Context) -> Step:
        filtered = self.filter.stream()
        return lambda x: filtered(x @ self.projection)


def fit(source: Sequence[Part], settings: FactorSettings, context: Context) -> StabiliserModel:
    inputs, labels = Preprocessor(smoothing=settings.smoothing).fit(source), LabelScaler.fit(source)
    loadings, private = _analyse(inputs, source, settings.factors)
    to_factors = projection(loadings, private)
    factors = [inputs(day) @ to_factors for day in source]
    fitted = WienerFilter.fit(source, factors, [*map(labels, source)], settings)
    return StabiliserModel(
        inputs=inputs, labels=labels, loadings=loadings, projection=to_factors, filter=fitted
    )


def adapt(
    model: StabiliserModel, day: Part, settings: AlignmentSettings, context: Context
) -> StabiliserModel:
    model = model.rescaled(day)
    loadings, private = _analyse(model.inputs, [day], model.loadings.shape[1])
    rotated = loadings @ rotation(model.loadings, loadings, settings.stable_share)
    return replace(model, projection=projection(rotated, private))


def rotation(reference: Array, loadings: Array, stable_share: float) -> Array:
    """Procrustes, dropping the worst-fitting channel and solving again until the stable remain."""
    norms = np.linalg.norm([reference, loadings], axis=2)
    kept = np.flatnonzero((norms >= LEAST_LOADING).all(axis=0))
    if not len(kept):
        raise DeclinedError("no channel loads on the factors of both days")
    stable = max(round(stable_share * len(kept)), reference.shape[1])
    while True:
        turn, _ = orthogonal_procrustes(loadings[kept], reference[kept])
        if len(kept) <= stable:
            return turn
        misfit = np.linalg.norm(reference[kept] - loadings[kept] @ turn, axis=1)
        kept = np.delete(kept, misfit.argmax())


def projection(loadings: Array, private: Array) -> Array:
    """(ΛΛᵀ + Ψ)⁻¹Λ, which takes centred channels to the factors' posterior mean."""
    return np.linalg.solve(loadings @ loadings.T + np.diag(private), loadings).astype(np.float32)


def _analyse(inputs: Preprocessor, days: Sequence[Part], factors: int) -> tuple[Array, Array]:
    samples = np.concatenate([inputs(day)[day.in_window] for day in days])
    if min(samples.shape) <= factors:
        raise DeclinedError(f"it needs more channels and bins than its {factors} factors")
    fitted = FactorAnalysis(factors, svd_method="lapack").fit(samples.astype(np.float64))
    return fitted.components_.T, fitted.noise_variance_.clip(LEAST_PRIVATE_VARIANCE)
