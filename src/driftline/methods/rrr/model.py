"""B = B_ridge·V·Vᵀ, where V holds the top right singular vectors of the source's X·B_ridge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftline.linear.wiener import PENALTIES, WienerFilter, fold_moments
from driftline.methods.interface import Array, Context, Part
from driftline.methods.scratch import ShotFilter
from driftline.methods.wiener import model as wiener
from driftline.preprocessing import LabelScaler

NO_WEIGHTS = np.array([np.inf])  # the penalty that leaves only the mean


@dataclass(frozen=True)
class Subspace:
    labels: LabelScaler
    directions: Array  # V


@dataclass(frozen=True, kw_only=True)
class RrrModel(wiener.WienerModel):
    rank: int


def fit(source: Sequence[Part], settings: ShotFilter, context: Context) -> Subspace:
    labels, fitted = LabelScaler.fit(source), []
    for day in (_with_labels(each, labels(each)) for each in source):
        fitted.append(wiener.fit([day], settings, context).predict(day, context)[0, day.labelled])
    rows = np.concatenate(fitted).astype(np.float64)
    return Subspace(labels, np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False).Vh.T)


def adapt(model: Subspace, day: Part, settings: ShotFilter, context: Context) -> RrrModel:
    """The directions are orthonormal, so each adds its own part to the cross-validated error."""
    day = _with_labels(day, model.labels(day) @ model.directions)
    inputs = wiener.fit_inputs([day], settings)
    folds = fold_moments([day], [inputs(day)], [day.known_labels], settings)
    errors, of_mean = map(folds.held_out_errors, (PENALTIES, NO_WEIGHTS))
    gains = (errors - of_mean).cumsum(axis=1)  # (penalty, rank − 1)
    penalty, last = np.unravel_index(gains.argmin(), gains.shape)
    kept, mean = folds.coefficients(np.r_[PENALTIES[penalty], NO_WEIGHTS])
    coefficients = np.where(np.arange(kept.shape[1]) <= last, kept, mean) @ model.directions.T
    fitted = WienerFilter(coefficients[None].astype(np.float32))
    return RrrModel(inputs=inputs, labels=model.labels, filter=fitted, rank=int(last) + 1)


def _with_labels(day: Part, labels: Array) -> Part:
    return replace(day, labels=labels, classes=None, targets={})
