"""Behaviour that cannot be true: a lost tracker's placeholder, or a cursor that leaps."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from driftline.bundle import Array
from driftline.part import covered, spans_of

# The usual size is a quantile, and a sample is a fault at a multiple of it. A limb's range and
# speed are bounded. Muscle and force come in rare bursts, so they get far more room.
MOVEMENT_QUANTILE, MOVEMENT_LIMIT = 0.99, 5.0
BURST_QUANTILE, BURST_LIMIT = 0.999, 20.0
# Beside a fault, samples above this multiple belong to it, as does a pause between two such.
EPISODE_LIMIT, EPISODE_PAUSE_S = 1.5, 0.5
# Faults must not decide what is usual. A limb passes through every distance, in steps that are
# short and alike, so these leave a sample out: a ratio between neighbours in the sorted distances;
# a step over its distance, as in noise; and a step over those around it.
BREAK, ROUGH, LEAP = 3.0, 0.5, 5.0
COMMON = 0.8  # What a fifth of the samples reach is usual, however rough.
JUMP = 1.5  # Steps into a trial, over the larger step beside each. Smooth movement gives under 1.
FEWEST_VALUES = 20  # A series with fewer distinct values is a state or a cue, and has no outliers.
MOST_SAMPLES = 200_000  # behind a quantile

NONE = np.zeros(0, dtype=int)
OUTLYING = "far outside its own range or speed"

MOVEMENT = re.compile(r"pos|curs|vel|kin|hand|finger|wrist|angle|joystick|track|xy", re.IGNORECASE)
LENGTH = re.compile(
    r"([cm]?m|(centi|milli)?met(er|re)s?|px|pixels?|deg\w*|rad\w*)\b", re.IGNORECASE
)
BURSTY = re.compile(r"emg|musc|flexor|extensor|force|torque|grip|envelope", re.IGNORECASE)


def is_movement(path: str, unit: str) -> bool:
    return bool(LENGTH.match(unit) or (MOVEMENT.search(path) and not BURSTY.search(path)))


def outliers(
    values: Array, times: Array, step: float, movement: bool, jumps: Array = NONE
) -> Array:
    """Which samples of (sample, column) lie far outside the series' own range or speed.

    It may reach the samples at `jumps` at any speed.
    """
    distance, is_ordinary = _distances(values)
    if not movement:
        return distance > BURST_LIMIT * _usual(distance[is_ordinary], BURST_QUANTILE)
    steps = np.linalg.norm(np.diff(values, axis=0), axis=1)
    speeds = steps / np.diff(times).clip(step)
    speeds[jumps - 1] = 0
    is_ordinary &= distance < _first_break(distance[is_ordinary])
    is_smooth = _mostly(np.r_[steps, 0] <= ROUGH * distance)
    distance = distance / _usual_movement(distance, is_ordinary, is_smooth)
    is_ordinary = (np.maximum(distance[1:], distance[:-1]) <= MOVEMENT_LIMIT) & (speeds > 0)
    speeds = speeds / _usual_movement(speeds, is_ordinary, is_smooth[1:] & ~_leaps(speeds))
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
    is_jump = into > JUMP * np.maximum(before, after)
    return firsts if 2 * is_jump.sum() > len(firsts) else firsts[:0]


def spread(values: Array, movement: bool) -> float:
    """The usual distance of (sample, column) from its median, or 0 if that shows no unit.

    A movement's does not if it is no larger than its steps, as in noise.
    """
    known = values[np.isfinite(values).all(axis=1)]
    if len(known) < 2:
        return 0.0
    distance, step = (
        float(np.quantile(np.linalg.norm(_some(each), axis=1), MOVEMENT_QUANTILE))
        for each in (known - np.median(_some(known), axis=0), np.diff(known, axis=0))
    )
    return 0.0 if movement and step > distance else distance


def _distances(values: Array) -> tuple[Array, Array]:
    """From the median, and which samples may count as usual.

    A placeholder is the highest or lowest value, and may fill most of a file. So the two most
    extreme values at each end do not.
    """
    is_ordinary: Array = np.asarray(np.isfinite(values).all(axis=1))
    for column in values.T:
        if len(distinct := np.unique(_some(column[is_ordinary]))) >= FEWEST_VALUES:
            is_ordinary &= (column > distinct[1]) & (column < distinct[-2])
    if len(np.unique(ordinary := _some(values[is_ordinary]))) < FEWEST_VALUES:
        return np.zeros(len(values)), is_ordinary
    return np.linalg.norm(values - np.median(ordinary, axis=0), axis=1), is_ordinary


def _first_break(distances: Array) -> float:
    ranked = np.sort(distances[distances > 0])
    upper = ranked[len(ranked) // 2 :]
    return float(upper[1:][upper[1:] > BREAK * upper[:-1]].min(initial=np.inf))


def _mostly(flags: Array) -> Array:
    """Whether most of the nine around each are set."""
    return np.convolve(flags, np.ones(9, np.int8))[4:-4] > 4


def _leaps(speeds: Array) -> Array:
    """Zeros are passed over, as a series may repeat each sample several times."""
    moves, found = speeds > 0, np.zeros(len(speeds), dtype=bool)
    if moves.any():
        around = sliding_window_view(np.pad(speeds[moves], 2, "symmetric"), 5)
        found[moves] = (speeds[moves, None] > LEAP * around).sum(axis=1) > 2  # over their median
    return found


def _usual_movement(sizes: Array, is_ordinary: Array, is_smooth: Array) -> float:
    of_smooth = _usual(sizes[is_ordinary & is_smooth], MOVEMENT_QUANTILE)
    if of_smooth == np.inf:
        return _usual(sizes[is_ordinary], MOVEMENT_QUANTILE)
    return max(of_smooth, _usual(sizes[is_ordinary], COMMON))


def _usual(sizes: Array, quantile: float) -> float:
    """Zeros are left out, or a series that is mostly at rest would have no usual size."""
    sizes = _some(sizes[sizes > 0])
    return float(np.quantile(sizes, quantile)) if len(sizes) >= FEWEST_VALUES else np.inf


def _some(values: Array) -> Array:
    return values[:: len(values) // MOST_SAMPLES + 1]
