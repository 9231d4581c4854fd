"""Square roots, scaled on one day so that quiet channels stay quiet."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import frontend
from driftline.training.scaling import robust_moments, standardise

FLOOR = 1.0  # median SDs, added to each channel's
BURST = 3.0  # A bin whose channels average more than this is an artefact.


def scaled_on(model: Bundle, day: Part) -> Bundle:
    samples = frontend.smoothed(model, frontend.rooted(day))[day.valid]
    centre, scale = robust_moments(samples, FLOOR)
    size = standardise(samples, centre, scale).std() or 1
    return model | Bundle({"input_centre": centre, "input_scale": scale * size})


def inputs(model: Bundle, part: Part) -> Array:
    return without_bursts(frontend.inputs(model, frontend.rooted(part))) * part.valid[:, None]


def input_stream(model: Bundle, channels: Sequence[str], bin_s: float) -> frontend.Step:
    scaled = frontend.input_stream(model, channels, bin_s)
    return lambda counts: without_bursts(scaled(frontend.root(np.asarray(counts))))


def without_bursts(values: Array) -> Array:
    return values * (values.mean(axis=-1, keepdims=True) < BURST)
