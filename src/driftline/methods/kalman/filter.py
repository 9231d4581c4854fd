"""With rows for time: x(t) = x(t − 1)·A + noise W, and z(t) = x(t)·H + offset + noise Q.

The state x is that of `lead_ms` ahead, since the counts z run ahead of the movement. So each
estimate is held back for that long.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solve_discrete_are

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.methods.kalman import KalmanSettings
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.frontend import Step
from driftline.training.settings import Unsmoothed

LEADS_MS, NOISE_GAINS = (0, 50, 100, 200), (0.3, 1, 3, 10)
BINS_TRIED = 5000
JITTER = 1e-6
LEAST_NOISE = 0.01  # added to each scaled channel's variance, so that copies do not make Q singular


def fit(source: Sequence[Part], settings: KalmanSettings, context: Context) -> Bundle:
    if source[0].classes is not None:
        raise DeclinedError("it tracks a continuous target, and this one is a class")
    model = frontend.fit_frontend(source, Unsmoothed())
    leads_ms = LEADS_MS if settings.lead_ms is None else [settings.lead_ms]
    leads = sorted({round(each / 1000 / source[0].bin_s) for each in leads_ms})
    gains = [settings.noise_gain] if settings.noise_gain else NOISE_GAINS
    candidates = [each for lead in leads for each in _candidates(model, source, lead, gains)]
    if not candidates:
        raise DeclinedError("it needs longer runs of labelled bins")
    day = source[-1]
    first = np.flatnonzero(day.labelled)[:BINS_TRIED]
    stretch = replace(day, segments=day.segments.clip(first[0], first[-1] + 1))
    errors = [
        np.square(predict(each, stretch, context)[0, first] - day.known_labels[first]).mean()
        for each in candidates
    ]
    return candidates[int(np.argmin(errors))]


def _candidates(
    model: Bundle, source: Sequence[Part], lead: int, gains: Sequence[float]
) -> Iterator[Bundle]:
    by_day = [_samples(model, day, lead) for day in source]
    before, state, counts = (np.concatenate(each) for each in zip(*by_day, strict=True))
    if len(state) <= state.shape[1] + 1:
        return
    motion = np.linalg.lstsq(before, state)[0]
    tuning = np.linalg.lstsq(design := np.column_stack([state, np.ones(len(state))]), counts)[0]
    process = _covariance(state - before @ motion, JITTER)
    noise = _covariance(counts - design @ tuning, LEAST_NOISE)
    for noise_gain in gains:
        gain = steady_gain(motion, process, tuning[:-1], noise_gain * noise)
        arrays = {"carry": motion - motion @ tuning[:-1] @ gain, "gain": gain, "offset": tuning[-1]}
        yield model | Bundle(arrays, {"lead": lead, "noise_gain": noise_gain})


def steady_gain(motion: Array, process: Array, tuning: Array, noise: Array) -> Array:
    """K (channel, state), for x ← x·A + (z − x·A·H)·K."""
    prior = solve_discrete_are(motion, tuning, process, noise)
    return np.linalg.solve(tuning.T @ prior @ tuning + noise, tuning.T @ prior)


def predict(model: Bundle, part: Part, context: Context) -> Array:
    inputs = frontend.inputs(model, part)
    outputs = np.zeros((len(inputs), len(model.arrays["label_centre"])))
    for start, stop in part.segments:
        step = _filter(model)
        for now in range(start, stop):
            outputs[now] = step(inputs[now])
    return frontend.for_each_seed(frontend.in_target_unit(model, outputs), context)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    scaled, filtered = frontend.input_stream(model, channels, bin_s), _filter(model)
    return lambda counts: frontend.for_each_seed(
        frontend.in_target_unit(model, filtered(scaled(counts))), context
    )


def _filter(model: Bundle) -> Step:
    carry, gain, offset = (model.arrays[name] for name in ("carry", "gain", "offset"))
    states = deque([np.zeros(len(carry))], maxlen=model.info["lead"] + 1)

    def step(inputs: Array) -> Array:
        states.append(states[-1] @ carry + (inputs - offset) @ gain)
        return states[0][: len(carry) // 2]

    return step


def _samples(model: Bundle, day: Part, lead: int) -> tuple[Array, Array, Array]:
    """The state before, the state, and the counts that led it, all from one segment."""
    y, labelled = frontend.scaled_labels(model, day).astype(np.float64), day.labelled
    bins = np.concatenate([np.arange(start + max(lead, 2), stop) for start, stop in day.segments])
    bins = bins[labelled[bins] & labelled[bins - 1] & labelled[bins - 2]]
    before, state = (np.column_stack([y[t], y[t] - y[t - 1]]) for t in (bins - 1, bins))
    return before, state, frontend.inputs(model, day)[bins - lead].astype(np.float64)


def _covariance(residuals: Array, floor: float) -> Array:
    return residuals.T @ residuals / len(residuals) + floor * np.eye(residuals.shape[1])
