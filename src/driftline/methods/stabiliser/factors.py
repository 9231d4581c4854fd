"""Factors on each day, and the rotation between them."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import FactorAnalysis

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.methods.stabiliser import AlignmentSettings, FactorSettings
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.ridge import apply_filter, filter_stream, fit_filter

LEAST_PRIVATE_VARIANCE = 0.1
LEAST_LOADING = 0.01


def fit(source: Sequence[Part], settings: FactorSettings, context: Context) -> Bundle:
    model = frontend.fit_frontend(source, settings.smoothing)
    loadings, private = _analyse(model, source, settings.factors)
    model |= Bundle({"loadings": loadings, "projection": projection(loadings, private)})
    factors = [_factors(model, day) for day in source]
    return model | Bundle({"filter": fit_filter(model, source, factors, settings)[0]})


def adapt(model: Bundle, day: Part, settings: AlignmentSettings, context: Context) -> Bundle:
    rescaled, reference = frontend.scaled_on(model, [day]), model.arrays["loadings"]
    loadings, private = _analyse(rescaled, [day], reference.shape[1])
    turned = loadings @ rotation(reference, loadings, settings.stable_share)
    return rescaled | Bundle({"projection": projection(turned, private)})


def predict(model: Bundle, part: Part, context: Context) -> Array:
    outputs = apply_filter(model, model.arrays["filter"], _factors(model, part), part)
    return frontend.for_each_seed(outputs, context)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    scaled, filtered = frontend.input_stream(model, channels, bin_s), filter_stream(model)
    to_factors = model.arrays["projection"]
    return lambda counts: frontend.for_each_seed(filtered(scaled(counts) @ to_factors), context)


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


def _analyse(model: Bundle, days: Sequence[Part], factors: int) -> tuple[Array, Array]:
    samples = np.concatenate([frontend.inputs(model, day)[day.in_window] for day in days])
    if min(samples.shape) <= factors:
        raise DeclinedError(f"it needs more channels and bins than its {factors} factors")
    fitted = FactorAnalysis(factors, svd_method="lapack").fit(samples.astype(np.float64))
    return fitted.components_.T, fitted.noise_variance_.clip(LEAST_PRIVATE_VARIANCE)


def _factors(model: Bundle, part: Part) -> Array:
    return frontend.inputs(model, part) @ model.arrays["projection"]
