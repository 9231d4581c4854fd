"""With rows for time: x(t) = x(t − 1)·A + noise W, and z(t) = x(t)·H + offset + noise Q.

The state x is that of `lead_ms` ahead, since the counts z run ahead of the movement. So each
estimate is held back for that long.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve_discrete_are

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.kalman import KalmanSettings
from driftline.methods.regressor import Regressor
from driftline.preprocessing import LabelScaler, Preprocessor

LEADS_MS, NOISE_GAINS = (0, 50, 100, 200), (0.3, 1, 3, 10)
BINS_TRIED = 5000
JITTER = 1e-6
LEAST_NOISE = 0.01  # added to each scaled channel's variance, so that copies do not make Q singular


@dataclass(frozen=True, kw_only=True)
class KalmanModel(Regressor):
    transition: Array  # A·(I − H·K)
    gain: Array  # K
    offset: Array
    lead: int  # bins
    noise_gain: float

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        outputs = np.zeros((1, len(x), self.labels.width))
        for start, stop in part.segments:
            step = self.decode_stream(context)
            for now in range(start, stop):
                outputs[:, now] = step(x[now])
        return outputs

    def decode_stream(self, context: Context) -> Step:
        states = deque([np.zeros(len(self.transition))], maxlen=self.lead + 1)

        def step(x: Array) -> Array:
            states.append(states[-1] @ self.transition + (x - self.offset) @ self.gain)
            return states[0][None, : len(self.transition) // 2]

        return step


def fit(source: Sequence[Part], settings: KalmanSettings, context: Context) -> KalmanModel:
    if source[0].classes is not None:
        raise DeclinedError("it tracks a continuous target, and this one is a class")
    base = Regressor(inputs=Preprocessor().fit(source), labels=LabelScaler.fit(source))
    leads_ms = LEADS_MS if settings.lead_ms is None else [settings.lead_ms]
    leads = sorted({round(each / 1000 / source[0].bin_s) for each in leads_ms})
    gains = [settings.noise_gain] if settings.noise_gain else NOISE_GAINS
    candidates = [each for lead in leads for each in _candidates(base, source, lead, gains)]
    if not candidates:
        raise DeclinedError("it needs longer runs of labelled bins")
    day = source[-1]
    first = np.flatnonzero(day.labelled)[:BINS_TRIED]
    stretch = replace(day, segments=day.segments.clip(first[0], first[-1] + 1))
    errors = [
        np.square(each.predict(stretch, context)[0, first] - day.known_labels[first]).mean()
        for each in candidates
    ]
    return candidates[int(np.argmin(errors))]


def steady_gain(motion: Array, process: Array, tuning: Array, noise: Array) -> Array:
    """K (channel, state), for x ← x·A + (z − x·A·H)·K."""
    prior = solve_discrete_are(motion, tuning, process, noise)
    return np.linalg.solve(tuning.T @ prior @ tuning + noise, tuning.T @ prior)


def _candidates(
    base: Regressor, source: Sequence[Part], lead: int, gains: Sequence[float]
) -> Iterator[KalmanModel]:
    by_day = [_samples(base, day, lead) for day in source]
    before, state, counts = (np.concatenate(each) for each in zip(*by_day, strict=True))
    if len(state) <= state.shape[1] + 1:
        return
    motion = np.linalg.lstsq(before, state)[0]
    tuning = np.linalg.lstsq(design := np.column_stack([state, np.ones(len(state))]), counts)[0]
    process = _covariance(state - before @ motion, JITTER)
    noise = _covariance(counts - design @ tuning, LEAST_NOISE)
    for noise_gain in gains:
        gain = steady_gain(motion, process, tuning[:-1], noise_gain * noise)
        arrays = {"transition": motion - motion @ tuning[:-1] @ gain, "offset": tuning[-1]}
        yield KalmanModel(**vars(base), **arrays, gain=gain, lead=lead, noise_gain=noise_gain)


def _samples(base: Regressor, day: Part, lead: int) -> tuple[Array, Array, Array]:
    """The state before, the state, and the counts that led it, all from one segment."""
    y, labelled = base.labels(day).astype(np.float64), day.labelled
    bins = np.concatenate([np.arange(start + max(lead, 2), stop) for start, stop in day.segments])
    bins = bins[labelled[bins] & labelled[bins - 1] & labelled[bins - 2]]
    before, state = (np.column_stack([y[t], y[t] - y[t - 1]]) for t in (bins - 1, bins))
    return before, state, base.inputs(day)[bins - lead].astype(np.float64)


def _covariance(residuals: Array, floor: float) -> Array:
    return residuals.T @ residuals / len(residuals) + floor * np.eye(residuals.shape[1])
