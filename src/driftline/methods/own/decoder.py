"""A class with `fit(days)`, perhaps `adapt(day)`, and `predict(signal)` or `classify(signal)`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.methods.own import objects
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.settings import Unsmoothed


def fit(source: Sequence[Part], settings: Mapping[str, Any], context: Context) -> Bundle:
    found, source = objects.find(settings["definition"]), frontend.populations(source)[-1]
    if not hasattr(found, "predict"):
        frontend.require_classes(source)
    model = frontend.choose_channels(source, Unsmoothed()) | Bundle(
        info={
            "name": found.__name__,
            "outputs": source[0].known_labels.shape[1],
            "causal": bool(getattr(found, "causal", True)),
        }
    )

    def fitted(seed: int) -> Any:
        decoder = objects.made(settings, seed, context.device)
        decoder.fit([_handed(model, day) for day in source])
        return decoder

    return model | objects.kept(map(fitted, context.seeds))


def adapt(model: Bundle, day: Part, settings: object, context: Context) -> Bundle:
    if day.labels is not None and not frontend.shares_channels(model, day):
        model |= frontend.choose_channels([day], Unsmoothed())  # With labels, it may learn them.

    def adapted(place: int) -> Any:
        decoder = objects.restored(model, place, context)
        decoder.adapt(_handed(model, day))
        return decoder

    return model | objects.kept(map(adapted, range(len(context.seeds))))


def predict(model: Bundle, part: Part, context: Context) -> Array:
    name, width = model.info["name"], model.info["outputs"]
    signal, outputs = _signal(model, part), np.zeros((len(context.seeds), len(part.signal), width))

    def decoded(place: int, bins: Array) -> Array:
        values = objects.restored(model, place, context).predict(bins.copy())
        return objects.shaped(values, (len(bins), width), f"{name}.predict")

    segments = [slice(*each) for each in part.segments]
    if model.info["causal"]:
        longest = max(segments, key=lambda each: each.stop - each.start)
        objects.check_causal(partial(decoded, 0), signal[longest], name)
    for place, own in enumerate(outputs):
        for segment in segments:
            own[segment] = decoded(place, signal[segment])
    return outputs


def classify(model: Bundle, part: Part, context: Context) -> Array:
    signal, valid = _signal(model, part), part.valid

    def scores(place: int, start: int, stop: int) -> Array:
        trial = signal[start:stop][valid[start:stop]]
        values = objects.restored(model, place, context).classify(trial)
        return objects.shaped(values, (model.info["outputs"],), f"{model.info['name']}.classify")

    places = range(len(context.seeds))
    return np.array([[scores(place, *window) for window in part.windows] for place in places])


def _handed(model: Bundle, day: Part) -> Part:
    """A copy in the model's order of channels, which the class may change as it likes."""
    arrays: dict[str, Any] = {k: v.copy() for k, v in vars(day).items() if type(v) is np.ndarray}
    arrays["signal"], rest = _signal(model, day), day.rest and _handed(model, day.rest)
    return replace(day, **arrays, channels=tuple(model.info["channels"]), rest=rest)


def _signal(model: Bundle, part: Part) -> Array:
    columns = frontend.columns_of(model, part.channels)
    return frontend.in_models_order(part.signal, columns).astype(np.float32, copy=False)
