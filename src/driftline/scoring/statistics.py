"""Intervals and paired tests. The caller decides what the independent units are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from driftline.bundle import Array

LEVEL = 0.05
FEWEST_UNITS = 3
STORED_TO = 1e-8  # Scores that differ by less are equal but for their rounding.


class Estimate(NamedTuple):
    """A mean, with Student's 95% interval and two-sided p against zero. NaN where undefined."""

    mean: float
    low: float
    high: float
    p: float
    units: int


def estimate(values: Array) -> Estimate:
    count, mean = len(values), float(np.mean(values))
    # Values that do not vary, such as a linear method's over seeds, are one value and not many.
    if count < FEWEST_UNITS or not np.isfinite(mean) or np.ptp(values) < STORED_TO:
        return Estimate(mean, np.nan, np.nan, np.nan, count)
    error = float(np.std(values, ddof=1) / np.sqrt(count))
    reach = float(stdtrit(count - 1, 1 - LEVEL / 2)) * error
    p = float(2 * stdtr(count - 1, -abs(mean) / error))
    return Estimate(mean, mean - reach, mean + reach, p, count)


def holm(ps: Sequence[float]) -> Array:
    """Corrected for the family of all that are not NaN."""
    raw = np.array(ps, dtype=float)
    count = int(np.isfinite(raw).sum())
    order = np.argsort(raw)[:count]
    corrected = np.full(len(raw), np.nan)
    corrected[order] = np.maximum.accumulate(raw[order] * np.arange(count, 0, -1)).clip(max=1)
    return corrected
