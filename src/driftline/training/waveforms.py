"""A filtered waveform's trials and rest, as equal pieces of shape (piece, channel, sample)."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.training import frontend
from driftline.training.settings import Filtered, Unsmoothed


def described(source: Sequence[Part], settings: Filtered) -> Bundle:
    """What a model expects of its input. Its pieces are as long as the usual source window."""
    classes = np.concatenate(frontend.require_classes(source))
    if len(set(classes) - {-1}) < 2:
        raise DeclinedError("it needs labelled trials of two classes")
    lengths = np.concatenate([np.diff(day.windows)[:, 0] for day in source])
    info = {
        "length": int(np.median(lengths)),
        "class_count": source[0].known_labels.shape[1],
        "band_hz": [*settings.band_hz],
        "rate_hz": settings.rate_hz,
    }
    return frontend.choose_channels(source, Unsmoothed()) | Bundle(info=info)


def trials(model: Bundle, part: Part) -> Array:
    """One piece from the start of each window."""
    length = model.info["length"]
    return _pieces(model, part, [(a, min(b, a + length)) for a, b in part.windows])


def rests(model: Bundle, rest: Part) -> Array:
    """In time order, as many as fit into each stretch, and one at least.

    They are counted back from its end, where the filter has settled and the last task has faded.
    """
    length = model.info["length"]
    spans = [
        (max(stop - (back + 1) * length, start), stop - back * length)
        for start, stop in rest.windows
        for back in reversed(range(max((stop - start) // length, 1)))
    ]
    return _pieces(model, rest, spans)


def rest_of(day: Part) -> Part:
    assert day.rest, "The protocol hands a source's rest to every method that adapts to rest."
    return day.rest


def standardised(pieces: Array) -> Array:
    """Each piece by its own size, so that no statistic of a person is needed."""
    size = np.sqrt(np.mean(np.square(pieces), axis=(1, 2), keepdims=True))
    return pieces / np.where(size > 0, size, 1)


def _pieces(model: Bundle, part: Part, spans: Sequence[tuple[int, int]]) -> Array:
    """A span that is too short is mirrored at its end, which keeps its spectrum and has no step."""
    signal, length = frontend.smoothed(model, part), model.info["length"]
    rows = [np.pad(np.arange(a, b), (0, length - (b - a)), "reflect") for a, b in spans]
    return np.ascontiguousarray(signal[np.array(rows)].swapaxes(1, 2), np.float32)
