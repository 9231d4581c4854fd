"""Scores of predictions (seed, bin, output) against the truth (bin, output), one for each seed."""

import re
from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array, Bundle

VELOCITY = re.compile(r"(?<!le)(?<!en)(?<!tra)vel|speed|_v$", re.IGNORECASE)  # not "envelope"
PER_SECOND = re.compile(r"(/| per )\s*s(ec(ond)?)?(\^?2|²)?$|s(\^?-[12]|⁻[¹²])$", re.IGNORECASE)


def scored_bins(labels: Array, predictions: Array) -> tuple[Array, Array]:
    """The truth and the predictions where there are labels. A seed that diverged is all NaN."""
    scored = np.isfinite(labels).all(axis=1)
    predictions = predictions[:, scored].astype(np.float64)
    predictions[~np.isfinite(predictions).all(axis=(1, 2))] = np.nan
    return labels[scored].astype(np.float64), predictions


def is_velocity(target: str, unit: str) -> bool:
    return bool(VELOCITY.search(target) or PER_SECOND.search(unit.strip()))


def r2(truth: Array, predictions: Array) -> Array:
    """Variance-weighted over outputs."""
    variance = truth.var(axis=0).mean()
    return 1 - mse(truth, predictions) / (variance or np.nan)


def cc(truth: Array, predictions: Array) -> Array:
    """Pearson's r, averaged over the outputs that vary. A constant prediction scores 0."""
    varying = np.ptp(truth, axis=0) > 0
    if not varying.any():
        return np.full(len(predictions), np.nan)
    a, b = (x[..., varying] - x[..., varying].mean(-2, keepdims=True) for x in (truth, predictions))
    scale = np.sqrt(np.square(a).sum(axis=-2) * np.square(b).sum(axis=-2))
    return ((a * b).sum(axis=-2) / np.where(scale == 0, 1, scale)).mean(axis=-1)


def mse(truth: Array, predictions: Array) -> Array:
    """In the target's unit squared, averaged over bins and outputs."""
    return np.square(predictions - truth).mean(axis=(-2, -1))


METRICS = {"r2": r2, "cc": cc, "mse": mse}


def chosen_classes(scores: Array, names: Sequence[str]) -> Array:
    """From (seed, trial, class) to the name of each trial's best."""
    return np.array(names)[scores.argmax(axis=2)]


def class_metrics(
    truth: Sequence[str | None], scores: Array, names: Sequence[str]
) -> dict[str, Array]:
    """Over the trials that have a class. One that the model never met counts as missed."""
    known = np.array([each is not None for each in truth])
    true, scores = np.array(truth)[known].astype(str), scores[:, known]
    hits = (chosen_classes(scores, names) == true).astype(float)
    hits[~np.isfinite(scores).all(axis=(1, 2))] = np.nan
    recalls = [hits[:, true == name].mean(axis=1) for name in np.unique(true)]
    return {"accuracy": hits.mean(axis=1), "balanced_accuracy": np.mean(recalls, axis=0)}


def measure(labels: Bundle, decoded: Bundle) -> tuple[dict[str, Array], Array]:
    """Every metric, the main one first, and which seeds diverged."""
    predictions = decoded.arrays["predictions"]
    if "classes" in labels.info:
        metrics = class_metrics(labels.info["classes"], predictions, decoded.info["classes"])
        return metrics, np.isnan(metrics["accuracy"])
    truth, predictions = scored_bins(labels.arrays["labels"], predictions)
    metrics = {name: compute(truth, predictions) for name, compute in METRICS.items()}
    return metrics, np.isnan(predictions[:, 0, 0])


def main_score(labels: Bundle, decoded: Bundle) -> Array:
    """R² or, for a class, accuracy."""
    return next(iter(measure(labels, decoded)[0].values()))
