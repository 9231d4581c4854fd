"""A day's units: which fire, how they are scaled, and their calibration trials.

Nothing here depends on their order or their names, but for a random `population`.
"""

from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Part
from driftline.methods.spint import SpintSettings
from driftline.preprocessing import Preprocessor, Scaler
from driftline.preprocessing.preprocessor import signed_root

PEAK_SD_S = 0.15
PEAKS_APART = 1.25  # in chunks
FEWEST_PEAKS = 0.25  # for each even chunk. Short segments leave room for fewer.


class Units:
    """One that never fires is left out, so padding is harmless."""

    def __init__(self, day: Part, settings: SpintSettings, population: float = 1.0) -> None:
        if not len(columns := np.flatnonzero(day.signal[day.valid].any(axis=0))):
            raise DeclinedError("every channel is silent in the calibration part")
        kept = max(round(population * len(columns)), 1)
        self.columns = np.sort(np.random.default_rng(0).permutation(columns)[:kept])
        channels = tuple(day.channels[each] for each in self.columns)
        scaled = Preprocessor(channels=channels, between_trials=True).rescaled([day])
        self._day, self._settings, self._scaler = day, settings, scaled.scaler
        raw = replace(scaled, scaler=Scaler(robust=False))
        self.inputs = scaled if settings.standardise else raw

    def trials(self, most: int | None = None) -> Array:
        """(trial, unit, point): the day's trials or, without marks, chunks of a fixed length."""
        day, settings, scaler = self._day, self._settings, self._scaler
        counts, valid, spans = self.inputs.unscaled(day), day.valid, day.windows
        if not day.has_trial_marks and settings.chunks == "at-peaks":
            spans = around_peaks(scaler.transform(counts), day)
        if settings.standardise:  # One scale for all, since a unit's rate is part of its identity.
            counts = signed_root(np.minimum(counts, scaler.ceiling) / np.median(scaler.scale))
        trials = [counts[start:stop][valid[start:stop]] for start, stop in spans]
        # A scrap at the end of a segment would be stretched out of shape.
        shortest = max(np.median([len(each) for each in trials]) / 2, 2)
        if not (trials := [each for each in trials if len(each) >= shortest][:most]):
            raise DeclinedError("it needs a calibration trial of at least two bins")
        return np.stack([resampled(each, settings.trial_points).T for each in trials], dtype="f4")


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


def resampled(trial: Array, points: int) -> Array:
    """By a cubic spline."""
    spline = make_interp_spline(np.linspace(0, 1, len(trial)), trial, k=min(3, len(trial) - 1))
    return spline(np.linspace(0, 1, points))
