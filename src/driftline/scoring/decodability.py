"""Whether a recording's behaviour can be decoded at all, by a quick linear model of its own."""

import numpy as np

from driftline.bundle import Array
from driftline.part import Part
from driftline.scoring.metrics import r2

NOTHING_BELOW = 0.05  # Behaviour on another clock scores about zero.
FOLDS = 4
RECENT_S = 0.1, 0.4  # The features are each channel's means over these stretches of its past.
PENALTIES = np.logspace(-3, 1, 5)  # for each bin
MOST_BINS, MOST_CHANNELS, FEWEST_BINS = 12_000, 192, 40
CLIP = 5.0


def held_out_r2(part: Part) -> float:
    """Of ridge regression, on each quarter of the labelled bins from the other three.

    A quarter's penalty is the one that did best on the others. It is NaN with too few bins, or
    with a target that never changes.
    """
    bins = np.flatnonzero(part.labelled)
    if len(bins) < FEWEST_BINS:
        return np.nan
    bins = bins[:: len(bins) // MOST_BINS + 1]
    x, y = _features(part, bins), part.known_labels[bins].astype(np.float64)
    folds = np.array_split(np.arange(len(bins)), FOLDS)
    products = [x[rows].T @ x[rows] for rows in folds]
    guesses = np.empty((len(PENALTIES), *y.shape))
    for rows, own in zip(folds, products, strict=True):
        rest_x, rest_y = np.delete(x, rows, axis=0), np.delete(y, rows, axis=0)
        centre, mean, count = rest_x.mean(axis=0), rest_y.mean(axis=0), len(rest_x)
        variances, axes = np.linalg.eigh((sum(products) - own) / count - np.outer(centre, centre))
        cross = axes.T @ (rest_x.T @ (rest_y - mean)) / count
        weights = axes @ (cross / (variances + PENALTIES[:, None])[..., None])
        guesses[:, rows] = (x[rows] - centre) @ weights + mean
    errors = np.array([np.square(guesses[:, rows] - y[rows]).sum(axis=(1, 2)) for rows in folds])
    chosen = (errors.sum(axis=0) - errors).argmin(axis=1)
    decoded = np.vstack([guesses[best, rows] for best, rows in zip(chosen, folds, strict=True)])
    return float(r2(y, decoded[None])[0])


def undecodable(target: str, score: float) -> str:
    """Nothing, unless the score is known and too low."""
    if not score < NOTHING_BELOW:
        return ""
    return (
        f"nothing of '{target}' can be decoded, as a linear model's held-out R² is {score:.2f}. "
        "Check that it shares the signal's clock"
    )


def _features(part: Part, bins: Array) -> Array:
    varying = np.flatnonzero(np.ptp(part.signal[bins], axis=0) > 0)
    varying = varying[np.linspace(0, len(varying) - 1, min(len(varying), MOST_CHANNELS), dtype=int)]
    values = part.signal[:, varying].astype(np.float32)
    values = np.copysign(np.sqrt(np.abs(values)), values)
    values = (values - values[bins].mean(axis=0)) / values[bins].std(axis=0).clip(1e-30)
    so_far = np.cumsum(values.clip(-CLIP, CLIP) * part.valid[:, None], axis=0, dtype=np.float64)
    lengths = [max(round(seconds / part.bin_s), 1) for seconds in RECENT_S]
    return np.hstack([(so_far[bins] - so_far[(bins - n).clip(0)]) / n**0.5 for n in lengths])
