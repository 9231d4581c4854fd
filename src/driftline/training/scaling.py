"""Scaling that array-wide bursts and nearly silent channels do not upset."""

import numpy as np

from driftline.bundle import Array

CLIP = 5.0
CLIPPING_ROUNDS = 3
# Added to each channel's SD, as a share of the median SD, so that the few spikes of a nearly
# silent channel are not blown up. Being relative, it does not depend on the signal's unit.
FLOOR = 0.15


def robust_moments(samples: Array, floor: float = FLOOR) -> tuple[Array, Array]:
    """Each channel's centre and scale, with outliers pulled in to `CLIP` scales."""
    for _ in range(CLIPPING_ROUNDS):
        centre, scale = _moments(samples, floor)
        samples = samples.clip(centre - CLIP * scale, centre + CLIP * scale)
    return _moments(samples, floor)


def plain_moments(samples: Array) -> tuple[Array, Array]:
    centre, spread = samples.mean(axis=0, dtype=np.float64), samples.std(axis=0, dtype=np.float64)
    return centre.astype(np.float32), np.where(spread > 0, spread, 1).astype(np.float32)


def standardise(signal: Array, centre: Array, scale: Array) -> Array:
    scaled = (signal - centre) / scale
    return scaled.clip(-CLIP, CLIP, out=scaled)


def _moments(samples: Array, share: float) -> tuple[Array, Array]:
    centre = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    spread = np.sqrt(np.square(samples - centre).mean(axis=0, dtype=np.float64))
    floor = share * np.median(spread[spread > 0]) if spread.any() else 1.0
    return centre, (spread + floor).astype(np.float32)
