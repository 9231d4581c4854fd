"""The base of the models that decode each bin."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftline.methods.interface import Array, Context, Part, Step
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.settings import Settings


@dataclass(frozen=True, kw_only=True)
class Regressor:
    """Preprocesses, decodes and unscales. A subclass supplies `decode` and `decode_stream`."""

    inputs: Preprocessor
    labels: LabelScaler

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        """From inputs (time, channel) to scaled outputs (seed or 1, time, output)."""
        raise NotImplementedError

    def decode_stream(self, context: Context) -> Step:
        """The same, a bin at a time."""
        raise NotImplementedError

    def preprocess(self, part: Part, context: Context) -> Array:
        return self.inputs(part)

    def preprocess_stream(self, channels: Sequence[str], bin_s: float, context: Context) -> Step:
        return self.inputs.stream(channels, bin_s)

    def predict(self, part: Part, context: Context) -> Array:
        return self._in_unit(self.decode(self.preprocess(part, context), part, context), context)

    def stream(self, channels: Sequence[str], bin_s: float, context: Context) -> Step:
        inputs = self.preprocess_stream(channels, bin_s, context)
        decoded = self.decode_stream(context)
        return lambda counts: self._in_unit(decoded(inputs(counts)), context)

    def rescaled(self, day: Part) -> Self:
        """The same model behind this day's own scaling."""
        return replace(self, inputs=self.inputs.rescaled([day]))

    def samples(self, days: Sequence[Part]) -> tuple[Array, Array]:
        """Scaled inputs and labels of every labelled bin."""
        return (
            np.concatenate([self.inputs(day)[day.labelled] for day in days]),
            np.concatenate([self.labels(day)[day.labelled] for day in days]),
        )

    def _in_unit(self, outputs: Array, context: Context) -> Array:
        outputs, seeds = self.labels.in_unit(outputs, context.target), len(context.seeds)
        return outputs if len(outputs) == seeds else outputs.repeat(seeds, axis=0)


def rescale(model: Regressor, day: Part, settings: Settings, context: Context) -> Regressor:
    """The simplest adaptation."""
    return model.rescaled(day)
