"""The times in a trial table, without those that cannot be true."""

from collections.abc import Mapping

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError

EDGES = ("start_time", "stop_time")
SLACK_S = 0.002  # for times that were rounded, or kept in single precision
OVERLONG = 3.0  # times the median trial


def event_times(table: Mapping[str, Array], name: str) -> Array:
    """A column of times. One outside its own trial, such as −1, is a placeholder, and is NaN."""
    times = table[name].astype(np.float64)
    if name in EDGES:
        return times
    starts, stops = (table[edge].astype(np.float64) for edge in EDGES)
    outside = (times < starts - SLACK_S) | (times > stops + SLACK_S)
    inside = np.count_nonzero(np.isfinite(times) & ~outside)
    for unit, seconds in ("seconds", 1), ("milliseconds", 0.001):
        fits = outside & (times > 0) & (times * seconds <= stops - starts + SLACK_S)
        # Some of the first trials' times lie inside them by chance.
        if fits.sum() > 4 * inside and (np.ptp(times[fits]) > 0 or inside < 2):
            raise InputError(
                f"'{name}' seems to count {unit} from each trial's start. Save it on the "
                "session's clock, by adding start_time."
            )
    return np.where(outside, np.nan, times)


def overlong(table: Mapping[str, Array], among: Array) -> Array:
    """Which trials swallow another, as one whose start or stop is a placeholder does."""
    starts, stops = (table[edge].astype(np.float64) for edge in EDGES)
    known = among & (stops > starts)
    if not known.any():
        return known
    is_long = known & (stops - starts > OVERLONG * np.median((stops - starts)[known]))
    middles = np.sort(((starts + stops) / 2)[known & ~is_long])
    return is_long & (np.searchsorted(middles, stops) > np.searchsorted(middles, starts))
