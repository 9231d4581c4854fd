"""Inputs for the aligners that were designed on firing rates, and not on z-scores."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import frontend


def with_rate_scale(model: Bundle, source: Sequence[Part], mean: float) -> Bundle:
    """One gain for all channels gives the source this mean, so the signal's unit does not matter.

    A channel that goes below zero is shifted up first.
    """
    samples = np.concatenate([frontend.smoothed(model, day)[day.in_window] for day in source])
    floor = samples.min(axis=0).clip(max=0)
    gain = mean / ((samples - floor).mean(dtype=np.float64) or 1)
    return model | Bundle({"rate_floor": floor, "rate_gain": np.array([gain], np.float32)})


def rates(model: Bundle, part: Part) -> Array:
    return as_rates(model, frontend.smoothed(model, part))


def as_rates(model: Bundle, signal: Array) -> Array:
    return (signal - model.arrays["rate_floor"]) * model.arrays["rate_gain"]


def _in_windows(model: Bundle, days: Sequence[Part]) -> Array:
    return np.concatenate([rates(model, day)[day.in_window] for day in days])


def both_days(
    model: Bundle, source: Sequence[Part], new: Part, own: Bundle | None = None
) -> dict[str, Array]:
    """The rates in the windows of the source and of the new day, which may have its `own` units."""
    return {"source": _in_windows(model, source), "target": _in_windows(own or model, [new])}


def as_signal(model: Bundle, values: Array) -> Array:
    """Rates back in the unit of the smoothed signal."""
    return values / model.arrays["rate_gain"] + model.arrays["rate_floor"]
