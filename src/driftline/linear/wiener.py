"""The Wiener filter: ridge regression on lagged bins of any inputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.linalg import qr

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.linear.ridge_path import Folds
from driftline.part import Part, Step
from driftline.settings.preprocessing import FilterSettings

PENALTIES = np.logspace(-1, 6, 22)
BINS_AT_ONCE = 4096


@dataclass(frozen=True)
class WienerFilter:
    """y(t) = b + Σₖ x(t − k)·Wₖ. Inputs and coefficients may be shared, or be each seed's own."""

    # (seed or 1, 1 + tap × input, output), where the first row is b. Empty until it is fitted.
    coefficients: Array = field(default_factory=lambda: np.zeros((0, 0, 0), np.float32))

    @classmethod
    def fit(
        cls,
        days: Sequence[Part],
        inputs: Sequence[Array],
        labels: Sequence[Array],
        settings: FilterSettings,
    ) -> "WienerFilter":
        """Chooses the penalty by cross-validation. Each day has inputs ([seed,] time, input)."""
        by_seed = zip(*(x.reshape(-1, *x.shape[-2:]) for x in inputs), strict=True)
        return cls(np.stack([_ridge(days, x, labels, settings) for x in by_seed]))

    def taps(self, inputs: int) -> int:
        return (self.coefficients.shape[1] - 1) // inputs

    def __call__(self, inputs: Array, part: Part) -> Array:
        """From ([seed,] time, input) to (seed or 1, time, output)."""
        seeds = max(len(self.coefficients), len(inputs) if inputs.ndim == 3 else 1)
        bins, taps, outputs = np.arange(len(part.signal)), self.taps(inputs.shape[-1]), []
        for x, weights in zip(
            *(np.broadcast_to(a, (seeds, *a.shape[-2:])) for a in (inputs, self.coefficients)),
            strict=True,
        ):
            chunks = [rows @ weights[1:] for _, rows in _lagged(x, part, bins, taps)]
            outputs.append(np.concatenate(chunks) + weights[0])
        return np.stack(outputs)

    def stream(self) -> Step:
        """The same, a bin at a time: from ([seed,] input) to (seed or 1, output)."""
        past = list[Array]()

        def step(inputs: Array) -> Array:
            taps = self.taps(inputs.shape[-1])
            past[:] = [inputs, *(past or [inputs] * taps)][:taps]
            rows = np.concatenate(past, axis=-1)[..., None, :]
            return (rows @ self.coefficients[:, 1:] + self.coefficients[:, :1])[:, 0]

        return step


def _ridge(
    days: Sequence[Part], inputs: Sequence[Array], labels: Sequence[Array], settings: FilterSettings
) -> Array:
    folds = fold_moments(days, inputs, labels, settings)
    if not np.isfinite(folds.total).all():  # The network behind these inputs diverged.
        return np.full((1 + inputs[0].shape[1] * settings.taps, labels[0].shape[1]), np.nan, "f4")
    penalty = PENALTIES[[folds.held_out_errors(PENALTIES).sum(axis=1).argmin()]]
    return folds.coefficients(penalty)[0].astype(np.float32)


def history(part: Part, bins: Array, taps: int) -> Array:
    """Rows [t, t − 1, …] for these bins. A segment's first bin fills its past."""
    earliest = np.arange(len(part.signal))
    for start, stop in part.segments:
        earliest[start:stop] = start
    return np.maximum(bins[:, None] - np.arange(taps), earliest[bins, None])


def fold_moments(
    days: Sequence[Part], inputs: Sequence[Array], labels: Sequence[Array], settings: FilterSettings
) -> Folds:
    """Regression moments by fold. A fold is a run of whole trials, as near bins are alike."""
    trials = [
        (index, start + np.flatnonzero(labelled[start:stop]))
        for index, labelled in enumerate(day.labelled for day in days)
        for start, stop in days[index].windows
        if labelled[start:stop].any()
    ]
    if len(trials) < 2:
        raise DeclinedError("it needs two labelled trials to choose its penalty")
    folds = min(settings.folds, len(trials))
    fold_of_bin = [np.full(len(day.signal), -1) for day in days]
    for order, (index, bins) in enumerate(trials):
        fold_of_bin[index][bins] = order * folds // len(trials)

    def chunks() -> Iterator[tuple[Array, Array, Array]]:
        for day, values, own, fold_of in zip(days, inputs, labels, fold_of_bin, strict=True):
            for bins, rows in _lagged(values, day, np.flatnonzero(fold_of >= 0), settings.taps):
                yield rows, own[bins], fold_of[bins]

    width, basis = inputs[0].shape[1] * settings.taps, None
    if (count := sum(len(bins) for _, bins in trials)) < width:
        # Every solution is a mix of the rows, so their span will do, and is far smaller.
        rows = np.vstack([each for each, *_ in chunks()], dtype=np.float64)
        width, basis = count, qr(rows.T, mode="economic", check_finite=False)[0]
    moments = [np.zeros((size := 1 + width + labels[0].shape[1], size)) for _ in range(folds)]
    for rows, own, fold_of in chunks():
        z = np.column_stack([np.ones(len(rows)), rows if basis is None else rows @ basis, own])
        for fold in np.unique(fold_of):
            chosen = z[fold_of == fold]
            moments[fold] += chosen.T @ chosen
    return Folds([each for each in moments if each[0, 0]], width, basis)


def _lagged(inputs: Array, part: Part, bins: Array, taps: int) -> Iterator[tuple[Array, Array]]:
    """Chunks of `bins`, each with rows [x(t), x(t − 1), …]."""
    past = history(part, bins, taps)
    for offset in range(0, len(bins), BINS_AT_ONCE):
        chunk = past[offset : offset + BINS_AT_ONCE]
        yield chunk[:, 0], inputs[chunk].reshape(len(chunk), -1)
