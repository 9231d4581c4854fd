"""Putting behaviour on the grid of bins."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.clock import ON_EDGE, Clock
from driftline.recordings.contents import Contents, Faults, Series
from driftline.recordings.outliers import OUTLYING, is_movement, jumps_between_trials, outliers
from driftline.recordings.timestamps import LONGEST_STEP, Samples, clean_times

MAX_VALUES = 200_000_000  # 16 muscles at 2 kHz for an hour are 115 million
FURTHEST_APART = 100  # times as long, for two series of one session


class Behaviour(NamedTuple):
    values: Array  # (time, column); NaN where unknown
    reach: int  # a value may be interpolated from samples up to this many bins away
    unit: str


def read_behaviour(
    name: str,
    series: Mapping[str, Series],
    clock: Clock,
    faults: Faults,
    contents: Contents,
    differentiated: bool = False,
) -> Behaviour:
    """One or more series, by path, side by side. Outliers have no value, unless in a benchmark.

    If it is to be `differentiated`, nor has a jump between trials.
    """
    if (size := sum(each.data.size for each in series.values())) > MAX_VALUES:
        raise InputError(
            f"'{name}' has {size:,} values, and the limit for a target is {MAX_VALUES:,}. "
            "Save it at a lower rate."
        )
    columns, reach = [], 0
    for path, each in series.items():
        samples = clean_times(each.times())
        check_clock(name, float(np.ptp(samples.times)), clock.bins * clock.width)
        values = each.values()[samples.rows].astype(np.float64, copy=False)
        values[~np.isfinite(values)] = np.nan
        if not contents.is_benchmark:
            times, starts = samples.times, contents.trials.get("start_time", np.zeros(0))
            jumps = jumps_between_trials(values, times, samples.step, starts)
            untrue = outliers(values, times, samples.step, is_movement(path, each.unit), jumps)
            if differentiated:
                values[jumps] = np.nan
                faults[f"samples at which {name} jumps into a trial"] += len(jumps)
            values[untrue] = np.nan
            faults[f"samples of {name} {OUTLYING}"] += int(untrue.sum())
        values, own_reach = resample(clock, samples, values)
        columns.append(values)
        reach = max(reach, own_reach)
        faults[f"repeated or unknown timestamps in {name}"] += samples.mended
        if not math.isclose(samples.step, clock.width, rel_tol=ON_EDGE) or own_reach:
            faults[f"samples of {name} resampled to the bins"] += len(samples.times)
    return Behaviour(np.concatenate(columns, axis=1), reach, next(iter(series.values())).unit)


def check_clock(name: str, seconds: float, signal_seconds: float) -> None:
    if not 1 / FURTHEST_APART < seconds / signal_seconds < FURTHEST_APART:
        raise InputError(
            f"its signal spans {signal_seconds:,.0f} s, but '{name}' {seconds:,.0f} s. Check that "
            "times are in seconds and rates in Hz, and look for a stray time."
        )


def resample(clock: Clock, samples: Samples, values: Array) -> tuple[Array, int]:
    """A series (sample, column) as (bin, column), and how many bins away interpolation reached.

    It is read at each bin's start and, if sampled faster, at further even steps through the bin,
    which are averaged. Samples that already lie on those points are taken exactly. It is NaN
    beyond its ends, and in gaps longer than a bin.
    """
    times, step = samples.times, samples.step
    points, longest = max(round(clock.width / step), 1), max(LONGEST_STEP * step, clock.width)
    total, widest = np.zeros((clock.bins, values.shape[1])), 0.0
    for point in range(points):
        wanted = clock.times + point * clock.width / points
        before = (np.searchsorted(times, wanted + ON_EDGE * step) - 1).clip(0)
        after = np.minimum(before + 1, len(times) - 1)
        elapsed, span = wanted - times[before], times[after] - times[before]
        exact = np.abs(elapsed) <= ON_EDGE * step
        bridged = ~exact & (elapsed > 0) & (span > 0) & (span <= longest + ON_EDGE * step)
        share = np.divide(elapsed, span, out=np.full(clock.bins, np.nan), where=bridged)
        between = values[before] + share[:, None] * (values[after] - values[before])
        total += np.where(exact[:, None], values[before], between)
        widest = max(widest, span[bridged].max(initial=0))
    return (total / points).astype(np.float32), math.ceil(widest / clock.width - ON_EDGE)
