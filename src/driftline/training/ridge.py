"""The Wiener filter: ridge regression on lagged bins of any inputs."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import qr

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend
from driftline.training.ridge_path import Folds
from driftline.training.settings import FilterSettings

PENALTIES = np.logspace(-1, 6, 22)
BINS_AT_ONCE = 4096


def fit_filter(
    model: Bundle, source: Sequence[Part], inputs: Sequence[Array], settings: FilterSettings
) -> tuple[Array, float]:
    """Coefficients (1 + tap × input, output) and their penalty, from each day's (time, input)."""
    width = inputs[0].shape[1] * settings.taps
    labels = [frontend.scaled_labels(model, day) for day in source]
    folds = fold_moments(source, inputs, labels, settings)
    if not np.isfinite(folds.total).all():  # The network behind these inputs diverged.
        return np.full((1 + width, labels[0].shape[1]), np.nan, np.float32), np.nan
    penalty = PENALTIES[[folds.held_out_errors(PENALTIES).sum(axis=1).argmin()]]
    return folds.coefficients(penalty)[0].astype(np.float32), penalty.item()


def apply_filter(model: Bundle, coefficients: Array, inputs: Array, part: Part) -> Array:
    """(time, output), in the target's unit."""
    taps, bins = (len(coefficients) - 1) // inputs.shape[1], np.arange(len(inputs))
    outputs = [rows @ coefficients[1:] for _, rows in _lagged(inputs, part, bins, taps)]
    return frontend.in_target_unit(model, np.concatenate(outputs) + coefficients[0])


def fit_member_filters(
    model: Bundle, source: Sequence[Part], inputs: Sequence[Array], settings: FilterSettings
) -> Bundle:
    """A filter for each member of a network, from each day's (member, time, input)."""
    filters = [fit_filter(model, source, own, settings)[0] for own in zip(*inputs, strict=True)]
    return Bundle({"filter": np.stack(filters)})


def apply_member_filters(model: Bundle, inputs: Array, part: Part) -> Array:
    """One filter may serve all members."""
    filters = model.arrays["filter"]
    pairs = zip(np.broadcast_to(filters, (len(inputs), *filters.shape[-2:])), inputs, strict=True)
    return np.stack([apply_filter(model, coefficients, own, part) for coefficients, own in pairs])


def filter_stream(model: Bundle) -> frontend.Step:
    """`apply_filter`, a bin at a time. Inputs and filter may be one for each member."""
    coefficients, past = model.arrays["filter"], list[Array]()

    def step(inputs: Array) -> Array:
        taps = (coefficients.shape[-2] - 1) // inputs.shape[-1]
        past[:] = [inputs, *(past or [inputs] * taps)][:taps]
        rows = np.concatenate(past, axis=-1)[..., None, :]
        outputs = (rows @ coefficients[..., 1:, :] + coefficients[..., :1, :])[..., 0, :]
        return frontend.in_target_unit(model, outputs)

    return step


def history(part: Part, bins: Array, taps: int) -> Array:
    """Rows [t, t − 1, …] for these bins. A segment's first bin fills its past."""
    earliest = np.arange(len(part.signal))
    for start, stop in part.segments:
        earliest[start:stop] = start
    return np.maximum(bins[:, None] - np.arange(taps), earliest[bins, None])


def fold_moments(
    source: Sequence[Part],
    inputs: Sequence[Array],
    labels: Sequence[Array],
    settings: FilterSettings,
) -> Folds:
    """A fold is a run of whole trials, as neighbouring bins are near copies."""
    trials = [
        (index, start + np.flatnonzero(labelled[start:stop]))
        for index, labelled in enumerate(day.labelled for day in source)
        for start, stop in source[index].windows
        if labelled[start:stop].any()
    ]
    if len(trials) < 2:
        raise DeclinedError("it needs two labelled trials to choose its penalty")
    folds = min(settings.folds, len(trials))
    fold_of_bin = [np.full(len(day.signal), -1) for day in source]
    for order, (index, bins) in enumerate(trials):
        fold_of_bin[index][bins] = order * folds // len(trials)

    def chunks() -> Iterator[tuple[Array, Array, Array]]:
        for day, values, own, fold_of in zip(source, inputs, labels, fold_of_bin, strict=True):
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
