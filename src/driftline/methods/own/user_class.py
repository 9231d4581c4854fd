"""A class with `fit(days)`, perhaps `adapt(day)`, and `predict(signal)` or `classify(signal)`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from driftline.methods.interface import Array, Context, Part
from driftline.methods.own import objects
from driftline.preprocessing import active_channels, populations, require_classes
from driftline.preprocessing.channels import columns_of, take_columns


@dataclass(frozen=True, kw_only=True)
class UserModel(objects.Pickled):
    channels: tuple[str, ...]
    outputs: int

    def predict(self, part: Part, context: Context) -> Array:
        signal = _signal(self.channels, part)
        outputs = np.zeros((len(context.seeds), len(signal), self.outputs))

        def decoded(place: int, bins: Array) -> Array:
            values = self.restored(place, context).predict(bins.copy())
            return objects.shaped(values, (len(bins), self.outputs), f"{self.name}.predict")

        segments = [slice(*each) for each in part.segments]
        longest = max(segments, key=lambda each: each.stop - each.start)
        self.check_causal(partial(decoded, 0), signal[longest])
        for place, own in enumerate(outputs):
            for segment in segments:
                own[segment] = decoded(place, signal[segment])
        return outputs

    def classify(self, part: Part, context: Context) -> Array:
        signal, valid = _signal(self.channels, part), part.valid

        def scores(place: int, start: int, stop: int) -> Array:
            values = self.restored(place, context).classify(signal[start:stop][valid[start:stop]])
            return objects.shaped(values, (self.outputs,), f"{self.name}.classify")

        places = range(len(context.seeds))
        return np.array([[scores(place, *window) for window in part.windows] for place in places])


def fit(source: Sequence[Part], settings: Mapping[str, Any], context: Context) -> UserModel:
    found, days = objects.find(settings["definition"]), populations(source)[-1]
    if not hasattr(found, "predict"):
        require_classes(days)
    channels = active_channels(days)

    def fitted(seed: int) -> Any:
        instance = objects.made(settings, seed, context.device)
        instance.fit([_copy_of(day, channels) for day in days])
        return instance

    return UserModel(
        **objects.described(settings),
        channels=channels,
        outputs=days[0].known_labels.shape[1],
        pickles=objects.pickled(map(fitted, context.seeds)),
    )


def adapt(model: UserModel, day: Part, settings: object, context: Context) -> UserModel:
    if day.labels is not None and set(day.channels).isdisjoint(model.channels):
        model = replace(model, channels=active_channels([day]))  # With labels, it may learn them.

    def adapted(place: int) -> Any:
        instance = model.restored(place, context)
        instance.adapt(_copy_of(day, model.channels))
        return instance

    return replace(model, pickles=objects.pickled(map(adapted, range(len(context.seeds)))))


def _copy_of(day: Part, channels: tuple[str, ...]) -> Part:
    """In the model's order of channels, for the class to change as it likes."""
    arrays: dict[str, Any] = {k: v.copy() for k, v in vars(day).items() if type(v) is np.ndarray}
    arrays["signal"], rest = _signal(channels, day), day.rest and _copy_of(day.rest, channels)
    return replace(day, **arrays, channels=channels, rest=rest)


def _signal(channels: Sequence[str], part: Part) -> Array:
    signal = take_columns(part.signal, columns_of(channels, part.channels))
    return signal.astype(np.float32, copy=False)
