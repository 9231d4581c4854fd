"""The way from raw bins to a model's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from driftline.bundle import Array
from driftline.errors import DeclinedError
from driftline.part import Part, Step, check_bin
from driftline.preprocessing.channels import active_channels, columns_of, take_columns
from driftline.preprocessing.scaler import Scaler
from driftline.preprocessing.smoothing import smooth, smoother
from driftline.settings.preprocessing import Smoothing, Unsmoothed


@dataclass(frozen=True, kw_only=True)
class Preprocessor:
    """Picks the model's channels, takes square roots if asked, smooths and scales."""

    channels: tuple[str, ...] = ()
    square_root: bool = False
    smoothing: Smoothing = field(default_factory=Unsmoothed)
    scaler: Scaler = field(default_factory=Scaler)
    between_trials: bool = False  # The scaler is fitted on those bins too.

    def fit(self, days: Sequence[Part]) -> "Preprocessor":
        """A copy with these days' active channels and their pooled scaling."""
        return replace(self, channels=active_channels(days)).rescaled(days)

    def rescaled(self, days: Sequence[Part]) -> "Preprocessor":
        """A copy with the same channels, and these days' scaling."""
        by_day = (self.unscaled(d)[d.valid if self.between_trials else d.in_window] for d in days)
        return replace(self, scaler=self.scaler.fit(np.concatenate([*by_day])))

    @property
    def width(self) -> int:
        return len(self.channels)

    def shares_channels(self, day: Part) -> bool:
        return not set(day.channels).isdisjoint(self.channels)

    def __call__(self, part: Part) -> Array:
        """The inputs, as (time, channel)."""
        return self.scaler.transform(self.unscaled(part))

    def unscaled(self, part: Part) -> Array:
        signal = self._chosen(part.signal, columns_of(self.channels, part.channels))
        return smooth(signal, part.segments, part.bin_s, self.smoothing)

    def with_counts(self, part: Part) -> tuple[Array, Array]:
        """The inputs, and counts for a Poisson likelihood, with bursts clipped alike."""
        if (signal := self.unscaled(part)).min() < 0:
            raise DeclinedError("it models spike counts, and this signal goes below zero")
        return self.scaler.transform(signal), np.minimum(signal, np.ceil(self.scaler.ceiling))

    def stream(self, channels: Sequence[str], bin_s: float) -> Step:
        """The inputs a bin at a time, from bins with these channels."""
        columns, smoothed = columns_of(self.channels, channels), smoother(bin_s, self.smoothing)

        def step(counts: Array) -> Array:
            check_bin(counts, channels)
            return self.scaler.transform(smoothed(self._chosen(np.asarray(counts), columns)))

        return step

    def _chosen(self, signal: Array, columns: Array) -> Array:
        signal = take_columns(signal, columns)
        return signed_root(signal) if self.square_root else signal


def signed_root(signal: Array) -> Array:
    """Square roots stabilise the variance of counts. Any other signal keeps its sign."""
    signal = signal.astype(np.float32)
    return np.copysign(np.sqrt(np.abs(signal)), signal)
