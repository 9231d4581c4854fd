"""The way from raw bins to a decoder's inputs, and from its outputs to the target's unit.

The choice of channels, the filter and the scaling are entries of the saved model.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.errors import DeclinedError
from driftline.part import Part, check_bin
from driftline.settings import Settings
from driftline.training.context import Context
from driftline.training.scaling import CLIP, plain_moments, robust_moments, standardise
from driftline.training.settings import Smoothing, Unsmoothed
from driftline.training.smoothing import smooth, smoother

Step = Callable[[Array], Array]  # It is given each bin in turn, and remembers the earlier ones.

PLAIN = "plain_z_scores"
UNMATCHED = "it needs channels that correspond across days, and these do not (see data.match)"


def populations(days: Sequence[Part]) -> list[list[Part]]:
    """The days in groups that have channels in common. The latest day's group is last."""
    groups: list[list[Part]] = []
    for day in reversed(days):
        own = set(day.channels)
        alike = [each for each in groups if own.intersection(*(d.channels for d in each))]
        if alike:
            alike[0].insert(0, day)
        else:
            groups.insert(0, [day])
    return groups


def shares_channels(model: Bundle, day: Part) -> bool:
    return not set(day.channels).isdisjoint(model.info["channels"])


def choose_channels(source: Sequence[Part], smoothing: Smoothing) -> Bundle:
    """The part of a front end that needs no labels."""
    if not set.intersection(*(set(day.channels) for day in source)):
        raise DeclinedError(UNMATCHED)
    # Leaving out silent channels gives the same model whether or not a file lists them.
    active = dict.fromkeys(
        day.channels[column]
        for day in source
        for column in np.flatnonzero(day.signal[day.valid].any(axis=0))
    )
    if not active:
        raise DeclinedError("every channel is silent in the labelled data")
    return Bundle(info={"channels": list(active), "smoothing": asdict(smoothing)})


def fit_frontend(source: Sequence[Part], smoothing: Smoothing, robust: bool = True) -> Bundle:
    """A model that holds only its front end, with the scaling of the source days pooled."""
    model = choose_channels(source, smoothing) | label_scaling(source)
    return scaled_on(model if robust else model | Bundle(info={PLAIN: True}), source)


def own_inputs(days: Sequence[Part], smoothing: Mapping[str, Any]) -> Bundle:
    """The channels and scaling of days that a model has not met, behind its filter."""
    model = choose_channels(days, Unsmoothed()) | Bundle(info={"smoothing": smoothing})
    return scaled_on(model, days)


def require_classes(days: Sequence[Part]) -> list[Array]:
    if days[0].classes is None:
        raise DeclinedError("it classifies trials, and this target is continuous")
    return [day.classes for day in days if day.classes is not None]


def rooted(part: Part) -> Part:
    return replace(part, signal=root(part.signal))


def root(signal: Array) -> Array:
    """Square roots steady the variance of counts. Any other signal keeps its sign."""
    signal = signal.astype(np.float32)
    return np.copysign(np.sqrt(np.abs(signal)), signal)


def label_scaling(source: Sequence[Part]) -> Bundle:
    labels = np.concatenate([day.known_labels[day.labelled] for day in source]).astype(np.float64)
    if len(labels) < 2:
        raise DeclinedError("it needs at least two labelled bins")
    return Bundle(
        {
            "label_centre": labels.mean(axis=0).astype(np.float32),
            # One scale for all outputs keeps the geometry of the movement.
            "label_scale": np.array([np.sqrt(labels.var(axis=0).mean()) or 1], dtype=np.float32),
        }
    )


def scaled_on(model: Bundle, days: Sequence[Part]) -> Bundle:
    samples = np.concatenate([smoothed(model, day)[day.in_window] for day in days])
    centre, scale = plain_moments(samples) if PLAIN in model.info else robust_moments(samples)
    return model | Bundle({"input_centre": centre, "input_scale": scale})


def rescale(model: Bundle, day: Part, settings: Settings, context: Context) -> Bundle:
    """The simplest adaptation: the same decoder behind the new day's own scaling."""
    return scaled_on(model, [day])


def inputs(model: Bundle, part: Part) -> Array:
    """Smoothed and scaled bins, as (time, the model's channels)."""
    return scaled(model, smoothed(model, part))


def scaled(model: Bundle, signal: Array) -> Array:
    centre, scale = model.arrays["input_centre"], model.arrays["input_scale"]
    return (signal - centre) / scale if PLAIN in model.info else standardise(signal, centre, scale)


def counts(model: Bundle, part: Part) -> Array:
    """For a Poisson likelihood. Bursts are clipped, as in the inputs."""
    signal = smoothed(model, part)
    if signal.min() < 0:
        raise DeclinedError("it models spike counts, and this signal goes below zero")
    return np.minimum(
        signal, np.ceil(model.arrays["input_centre"] + CLIP * model.arrays["input_scale"])
    )


def scaled_labels(model: Bundle, part: Part) -> Array:
    return (part.known_labels - model.arrays["label_centre"]) / model.arrays["label_scale"]


def samples(model: Bundle, days: Sequence[Part]) -> tuple[Array, Array]:
    """Scaled inputs and labels of every labelled bin."""
    return (
        np.concatenate([inputs(model, day)[day.labelled] for day in days]),
        np.concatenate([scaled_labels(model, day)[day.labelled] for day in days]),
    )


def in_target_unit(model: Bundle, outputs: Array) -> Array:
    return outputs * model.arrays["label_scale"] + model.arrays["label_centre"]


def for_each_seed(outputs: Array, context: Context) -> Array:
    """Of a method in which nothing is random."""
    return np.broadcast_to(outputs, (len(context.seeds), *outputs.shape))


def smoothed(model: Bundle, part: Part) -> Array:
    signal = in_models_order(part.signal, columns_of(model, part.channels))
    return smooth(signal, part.segments, part.bin_s, model.info["smoothing"])


def smoothed_stream(model: Bundle, channels: Sequence[str], bin_s: float) -> Step:
    columns, filtered = columns_of(model, channels), smoother(bin_s, model.info["smoothing"])

    def step(counts: Array) -> Array:
        check_bin(counts, channels)
        return filtered(in_models_order(np.asarray(counts), columns))

    return step


def input_stream(model: Bundle, channels: Sequence[str], bin_s: float) -> Step:
    filtered = smoothed_stream(model, channels, bin_s)
    return lambda counts: scaled(model, filtered(counts))


def columns_of(model: Bundle, channels: Sequence[str]) -> Array:
    column = {name: index for index, name in enumerate(channels)}
    columns = np.array([column.get(name, -1) for name in model.info["channels"]])
    if (columns < 0).all():
        raise DeclinedError(UNMATCHED)
    return columns


def in_models_order(signal: Array, columns: Array) -> Array:
    signal = signal.take(columns, axis=-1)
    signal[..., columns < 0] = 0  # A channel that the file omits is silent.
    return signal
