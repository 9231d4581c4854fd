"""Scores over every bin of a continuous test part, one for each seed.

The truth is (time, output), with NaN where it is unknown. Predictions are (seed, time, output).
"""

import numpy as np

from driftline.bundle import Array
from driftline.scoring.metrics import r2, scored_bins

RESTING_SHARE = 0.2
LONGEST_LAG_S = 0.5


def online_metrics(
    truth: Array, predictions: Array, bin_s: float, is_velocity: bool
) -> dict[str, Array]:
    predictions = np.where(np.isfinite(truth), predictions, np.nan).astype(np.float64)
    return {
        "r2_all": r2(*scored_bins(truth, predictions)),
        "rest_speed": rest_speed(truth, predictions, bin_s, is_velocity),
        "lag_ms": np.array([1000 * lag(truth, each, bin_s) for each in predictions]),
    }


def rest_speed(truth: Array, predictions: Array, bin_s: float, is_velocity: bool) -> Array:
    """The mean decoded speed in the fifth of the bins where the true speed is lowest."""

    def speed(values: Array) -> Array:
        return np.linalg.norm(values if is_velocity else np.diff(values, axis=-2) / bin_s, axis=-1)

    true = speed(truth)
    if not np.isfinite(true).any():
        return np.full(len(predictions), np.nan)
    return speed(predictions)[:, true <= np.nanquantile(true, RESTING_SHARE)].mean(axis=1)


def lag(truth: Array, prediction: Array, bin_s: float) -> float:
    """The delay, in seconds, at which the two correlate best. A late decoder's is positive."""
    reach = min(max(round(LONGEST_LAG_S / bin_s), 1), len(truth) // 2)
    shifts, end = range(-reach, reach + 1), len(truth)
    pairs = (
        (truth[max(-s, 0) : end - max(s, 0)], prediction[max(s, 0) : end + min(s, 0)])
        for s in shifts
    )
    curve = np.array([_correlation(*pair) for pair in pairs])
    if not np.isfinite(curve).all() or (peak := int(curve.argmax())) in (0, 2 * reach):
        return np.nan  # There is no peak within reach.
    before, top, after = curve[peak - 1 : peak + 2]
    return float(shifts[peak] + (after - before) / (2 * (2 * top - before - after))) * bin_s


def _correlation(a: Array, b: Array) -> float:
    both = np.isfinite(a + b).all(axis=1)
    if both.sum() < 2:
        return np.nan
    a, b = (each[both] - each[both].mean(axis=0) for each in (a, b))
    return float((a * b).sum() / (np.sqrt(np.square(a).sum() * np.square(b).sum()) or np.nan))
