"""A filtered waveform's trials and rest, cut to one length as (trial, channel, sample)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.part import Part
from driftline.preprocessing.channels import active_channels
from driftline.preprocessing.labels import require_classes
from driftline.preprocessing.preprocessor import Preprocessor


@dataclass(frozen=True)
class Epocher:
    """Cuts excerpts as long as the usual source window."""

    channels: tuple[str, ...]
    length: int
    rate_hz: float
    classes: int

    @classmethod
    def fit(cls, source: Sequence[Part], rate_hz: float) -> "Epocher":
        if len(set(np.concatenate(require_classes(source))) - {-1}) < 2:
            raise DeclinedError("it needs labelled trials of two classes")
        length = int(np.median(np.concatenate([np.diff(day.windows)[:, 0] for day in source])))
        return cls(active_channels(source), length, rate_hz, source[0].known_labels.shape[1])

    def trials(self, part: Part) -> Array:
        """One excerpt from the start of each window."""
        return self._cut(part, [(a, min(b, a + self.length)) for a, b in part.windows])

    def rests(self, rest: Part | None) -> Array:
        """In time order, as many excerpts as fit into each stretch of rest, and one at least.

        They count back from its end, where the filter has settled and the last task has faded.
        """
        assert rest, "The protocol gives a source's rest to every method that adapts to rest."
        spans = [
            (max(stop - (back + 1) * self.length, start), stop - back * self.length)
            for start, stop in rest.windows
            for back in reversed(range(max((stop - start) // self.length, 1)))
        ]
        return self._cut(rest, spans)

    def _cut(self, part: Part, spans: Sequence[tuple[int, int]]) -> Array:
        """A short span is mirrored at its end, which keeps its spectrum and has no step."""
        signal = Preprocessor(channels=self.channels).unscaled(part)
        rows = [np.pad(np.arange(a, b), (0, self.length - (b - a)), "reflect") for a, b in spans]
        return np.ascontiguousarray(signal[np.array(rows)].swapaxes(1, 2), np.float32)


def unit_rms(trials: Array) -> Array:
    """Each trial over its own root mean square, so that no statistic of a person is needed."""
    size = np.sqrt(np.mean(np.square(trials), axis=(1, 2), keepdims=True))
    return trials / np.where(size > 0, size, 1)
