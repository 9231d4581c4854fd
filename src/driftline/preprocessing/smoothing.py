"""Smoothing of binned signals, segment by segment."""

from collections import deque
from collections.abc import Callable

import numpy as np
from scipy.ndimage import correlate1d

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.settings.preprocessing import Exponential, Gaussian, Smoothing

WIDTHS_KEPT = 4  # Kernels end after this many standard deviations or time constants.


def smooth(signal: Array, segments: Array, bin_s: float, smoothing: Smoothing) -> Array:
    """A weighted mean of nearby bins of the same segment, and zero outside all segments."""
    weights, ahead = _kernel(smoothing, bin_ms=1000 * bin_s)
    origin = len(weights) - 1 - ahead - len(weights) // 2

    def weighted_sum(values: Array) -> Array:
        return correlate1d(values, weights, axis=0, mode="constant", origin=origin)

    smoothed = np.zeros(signal.shape, dtype=np.float32)
    for start, stop in segments:
        if len(weights) == 1:
            smoothed[start:stop] = signal[start:stop]
            continue
        # Near an edge part of the kernel is missing; dividing by the rest keeps the level.
        weight_inside = weighted_sum(np.ones((stop - start, 1), dtype=np.float32))
        smoothed[start:stop] = weighted_sum(signal[start:stop].astype(np.float32)) / weight_inside
    return smoothed


def smoother(bin_s: float, smoothing: Smoothing) -> Callable[[Array], Array]:
    """`smooth` for one segment, a bin at a time."""
    weights, ahead = _kernel(smoothing, bin_ms=1000 * bin_s)
    if ahead:
        raise DeclinedError("its smoothing is centred, so it cannot decode bin by bin")
    recent: deque[Array] = deque(maxlen=len(weights))

    def step(values: Array) -> Array:
        recent.append(values)
        inside = weights[-len(recent) :]
        return (inside @ np.array(recent) / inside.sum()).astype(np.float32)

    return step


def _kernel(smoothing: Smoothing, bin_ms: float) -> tuple[Array, int]:
    """Weights from the oldest bin to the newest, and how many of them lie in the future."""
    if isinstance(smoothing, Gaussian):
        sd = smoothing.sd_ms / bin_ms
        reach = round(WIDTHS_KEPT * sd)
        return np.exp(-0.5 * (np.arange(-reach, reach + 1) / sd) ** 2), reach
    if isinstance(smoothing, Exponential):
        tau = smoothing.tau_ms / bin_ms
        length = smoothing.length_ms
        past = max(round(length / bin_ms) - 1, 0) if length else round(WIDTHS_KEPT * tau)
        return np.exp(np.arange(-past, 1) / tau), 0
    return np.ones(1), 0
