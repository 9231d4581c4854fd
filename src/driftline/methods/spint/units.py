"""A day's units: which fire, how they are scaled, and their calibration trials.

Nothing here depends on their order or their names, but for a random `population`.
"""

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend
from driftline.training.scaling import CLIP, robust_moments

PEAK_SD_S = 0.15
PEAKS_APART = 1.25  # in chunks
FEWEST_PEAKS = 0.25  # for each even chunk. Short segments leave room for fewer.


def front_end(model: Bundle, day: Part, population: float = 1.0) -> Bundle:
    """The model with this day's units. One that never fires is left out, so padding is harmless."""
    columns = np.flatnonzero(day.signal[day.valid].any(axis=0))
    if not len(columns):
        raise DeclinedError("every channel is silent in the calibration part")
    kept = max(round(population * len(columns)), 1)
    columns = np.sort(np.random.default_rng(0).permutation(columns)[:kept])
    centre, scale = robust_moments(day.signal[day.valid][:, columns].astype(np.float32))
    return model | Bundle(
        {"columns": columns, "input_centre": centre, "input_scale": scale},
        {"channels": [day.channels[each] for each in columns], "smoothing": {"kind": "none"}},
    )


def scaled(model: Bundle, counts: Array) -> Array:
    return frontend.scaled(model, counts) if model.info["standardise"] else counts


def trials(model: Bundle, day: Part, most: int | None = None) -> Array:
    """(trial, unit, point): the day's trials or, without marks, chunks of a fixed length."""
    counts, valid, spans = frontend.smoothed(model, day), day.valid, day.windows
    if not day.has_trial_marks and model.info["chunks"] == "at-peaks":
        spans = around_peaks(frontend.scaled(model, counts), day)
    if model.info["standardise"]:  # One scale for all, since a unit's rate is part of its identity.
        centre, scale = model.arrays["input_centre"], model.arrays["input_scale"]
        counts = np.minimum(counts, centre + CLIP * scale) / np.median(scale)
        counts = np.sign(counts) * np.sqrt(np.abs(counts))
    pieces = [counts[start:stop][valid[start:stop]] for start, stop in spans]
    # A scrap at the end of a segment would be stretched out of shape.
    shortest = max(np.median([len(piece) for piece in pieces]) / 2, 2)
    if not (pieces := [piece for piece in pieces if len(piece) >= shortest][:most]):
        raise DeclinedError("it needs a calibration trial of at least two bins")
    points = model.info["trial_points"]
    return np.stack([resampled(piece, points).T for piece in pieces]).astype(np.float32)


def around_peaks(inputs: Array, day: Part) -> Array:
    """The day's chunks, moved to centre on the peaks of the population's main mode.

    What tells units apart is how they fire around an event. Chunks cut anywhere average that away.
    """
    length = int(np.diff(day.windows).max())
    smoothed = [
        gaussian_filter1d(inputs[a:b], PEAK_SD_S / day.bin_s, axis=0) for a, b in day.segments
    ]
    mode = np.linalg.eigh(np.atleast_2d(np.cov(np.concatenate(smoothed).T)))[1][:, -1]
    mode *= 1 if mode.sum() >= 0 else -1
    starts = [
        first + peak - length // 2
        for (first, _), each in zip(day.segments, smoothed, strict=True)
        for peak in find_peaks(each @ mode, distance=PEAKS_APART * length)[0]
        if 0 <= peak - length // 2 <= len(each) - length
    ]
    is_enough = len(starts) >= FEWEST_PEAKS * len(day.windows)
    return np.add.outer(starts, [0, length]) if is_enough else day.windows


def resampled(piece: Array, points: int) -> Array:
    """By a cubic spline."""
    spline = make_interp_spline(np.linspace(0, 1, len(piece)), piece, k=min(3, len(piece) - 1))
    return spline(np.linspace(0, 1, points))
