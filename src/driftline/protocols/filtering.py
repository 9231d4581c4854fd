"""Resampling and band-passing one unbroken stretch of a waveform. Both are causal.

The band-pass comes second, so that it is the same filter whatever the file's own rate.
"""

import math

import numpy as np
from scipy.signal import butter, sosfilt
from scipy.sparse import csr_array

from driftline.bundle import Array
from driftline.recordings.clock import ON_EDGE

DELAY = 10  # new samples: half of the resampling kernel
CUTOFF = 0.45  # of the new rate
ORDER = 4  # of the Butterworth filter at each edge of the band
WEIGHTS_AT_ONCE = 1 << 20


def resampled(signal: Array, places: Array, ratio: float) -> Array:
    """(sample, channel) at these rising places, `ratio` apart. Nothing before the first is read.

    The kernel is a sinc in a Blackman window, taken at each place's exact distances.
    """
    first, taps = math.ceil(places[0] - ON_EDGE), math.ceil(2 * DELAY * ratio)
    chunks = []
    for some in np.array_split(places, math.ceil(len(places) * taps / WEIGHTS_AT_ONCE)):
        read = np.floor(some + ON_EDGE).astype(int)[:, None] - np.arange(taps)
        lag = ((some[:, None] - read) / ratio - DELAY).clip(-DELAY, DELAY)
        cosine = np.cos(np.pi * lag / DELAY)
        weights = np.sinc(2 * CUTOFF * lag) * (0.34 + 0.5 * cosine + 0.16 * cosine**2)
        weights /= weights.sum(axis=1, keepdims=True)
        read = read.clip(first)
        rows, low = taps * np.arange(len(some) + 1), read.min()
        matrix = csr_array((weights.ravel(), read.ravel() - low, rows))
        chunks.append(matrix @ signal[low : read.max() + 1])
    return np.concatenate(chunks)


def band_passed(signal: Array, band_hz: tuple[float, float], rate_hz: float) -> Array:
    """As if the first sample had always been there, so that an offset leaves no transient."""
    if band_hz[1] < CUTOFF * rate_hz:
        sections = butter(ORDER, band_hz, "bandpass", fs=rate_hz, output="sos")
    else:  # Resampling has cut lower already.
        sections = butter(ORDER, band_hz[0], "highpass", fs=rate_hz, output="sos")
    return sosfilt(sections, signal - signal[0], axis=0).astype(np.float32)
