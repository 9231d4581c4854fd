"""Behaviour that cannot be true: a lost tracker's placeholder, or a cursor that leaps."""

import re

import numpy as np

from driftline.bundle import Array
from driftline.part import covered, spans_of

# The usual size is a quantile, and a sample is a fault at a multiple of it. A limb's range and
# speed are bounded. Muscle and force come in rare bursts, so they get far more room.
MOVEMENT_QUANTILE, MOVEMENT_LIMIT = 0.99, 5.0
BURST_QUANTILE, BURST_LIMIT = 0.999, 20.0
# Beside a fault, samples above this multiple belong to it, as does a pause between two such.
EPISODE_LIMIT, EPISODE_PAUSE_S = 1.5, 0.5
JUMP = 1.5  # Steps into a trial, over the larger step beside each. Smooth movement gives under 1.
FEWEST_VALUES = 20  # A series with fewer distinct values is a state or a cue, and has no outliers.
MOST_SAMPLES = 200_000  # behind a quantile

OUTLYING = "far outside its own range or speed"

MOVEMENT = re.compile(r"pos|curs|vel|kin|hand|finger|wrist|angle|joystick", re.IGNORECASE)
LENGTH = re.compile(
    r"([cm]?m|(centi|milli)?met(er|re)s?|px|pixels?|deg\w*|rad\w*)\b", re.IGNORECASE
)
BURSTY = re.compile(r"emg|musc|force|torque|grip|envelope|volt|\b[muµ]?V$", re.IGNORECASE)


def is_movement(path: str, unit: str) -> bool:
    return bool(MOVEMENT.search(path) or LENGTH.match(unit)) and not BURSTY.search(f"{path} {unit}")


def outliers(values: Array, times: Array, step: float, movement: bool) -> Array:
    """Which samples of (sample, column) lie far outside the series' own range or speed."""
    quantile = MOVEMENT_QUANTILE if movement else BURST_QUANTILE
    distance = _relative_distance(values, quantile)
    if not movement:
        return distance > BURST_LIMIT
    steps = np.linalg.norm(np.diff(values, axis=0), axis=1)
    speeds = steps / np.diff(times).clip(step)
    in_range = np.maximum(distance[1:], distance[:-1]) <= MOVEMENT_LIMIT
    speeds = _relative(speeds, speeds[in_range], quantile)
    size = np.fmax(distance, np.fmax(np.r_[0, speeds], np.r_[speeds, 0]))
    faults = size > MOVEMENT_LIMIT
    if not faults.any():
        return faults
    unusual = size > EPISODE_LIMIT
    pauses = spans_of(~unusual)
    starts, stops = pauses[(pauses[:, 0] > 0) & (pauses[:, 1] < len(size))].T
    is_short = times[stops] - times[starts - 1] <= EPISODE_PAUSE_S + step
    # A tracker that leaps to one value, such as zero, stays there until it leaps back.
    moves_before = np.r_[0, np.cumsum(steps != 0)]
    is_held = (moves_before[starts - 1] == moves_before[stops]) & faults[starts - 1] & faults[stops]
    bridged = np.column_stack([starts, stops])[is_short | is_held]
    episodes = spans_of(unusual | covered(bridged, len(size)))
    faults_before = np.r_[0, np.cumsum(faults)]
    return covered(episodes[np.diff(faults_before[episodes])[:, 0] > 0], len(size))


def jumps_between_trials(values: Array, times: Array, step: float, starts: Array) -> Array:
    """Each trial's first sample if the series jumps there, as when trials are joined up."""
    firsts = np.searchsorted(times, starts[np.isfinite(starts)] - step / 2)
    firsts = firsts[(firsts > 1) & (firsts < len(times) - 1)]
    before, into, after = (
        np.nan_to_num(np.linalg.norm(values[firsts + at] - values[firsts + at - 1], axis=1))
        for at in (-1, 0, 1)
    )
    return firsts if into.sum() > JUMP * np.maximum(before, after).sum() else firsts[:0]


def spread(values: Array) -> float:
    """The usual distance of (sample, column) from its median, or 0 if nothing is known."""
    known = _some(values[np.isfinite(values).all(axis=1)])
    if not len(known):
        return 0.0
    distances = np.linalg.norm(known - np.median(known, axis=0), axis=1)
    return float(np.quantile(distances, MOVEMENT_QUANTILE))


def _relative_distance(values: Array, quantile: float) -> Array:
    """From the median, in usual distances.

    A placeholder is the highest or lowest value, and may fill most of a file. So the two most
    extreme values at each end play no part in what is usual.
    """
    ordinary = _some(values)
    ordinary = ordinary[np.isfinite(ordinary).all(axis=1)]
    for column in range(values.shape[1]):
        if len(distinct := np.unique(ordinary[:, column])) >= FEWEST_VALUES:
            ordinary = ordinary[~np.isin(ordinary[:, column], distinct[[0, 1, -2, -1]])]
    if len(np.unique(ordinary)) < FEWEST_VALUES:
        return np.zeros(len(values))
    centre = np.median(ordinary, axis=0)
    distances, usual = (np.linalg.norm(each - centre, axis=1) for each in (values, ordinary))
    return _relative(distances, usual, quantile)


def _relative(sizes: Array, ordinary: Array, quantile: float) -> Array:
    """Zeros are left out, or a series that is mostly at rest would have no usual size."""
    ordinary = _some(ordinary[ordinary > 0])
    if len(ordinary) < FEWEST_VALUES:
        return np.zeros(len(sizes))
    return sizes / np.quantile(ordinary, quantile)


def _some(values: Array) -> Array:
    return values[:: len(values) // MOST_SAMPLES + 1]
