"""The one scaler of inputs and labels."""

from dataclasses import dataclass, field, replace

import numpy as np

from driftline.bundle import Array

CLIP = 5.0  # scales from the centre
CLIPPING_ROUNDS = 3


@dataclass(frozen=True, kw_only=True)
class Scaler:
    """(x − centre) / scale. By default, z-scores that bursts and quiet channels do not upset."""

    robust: bool = True  # Winsorise at `CLIP`, when fitting and transforming, and add the floor.
    floor: float = 0.15  # times the median SD is added to each, lest rare spikes be blown up
    centred: bool = True
    per_channel: bool = True  # Otherwise all share the root mean square of their scales.
    unit_variance: bool = False  # of all values together, which the floor would lower
    # Rates, in place of z-scores: shifted up to zero if need be, with one gain to give this mean.
    mean_rate: float | None = None

    centre: Array = field(default_factory=lambda: np.zeros(1, np.float32))
    scale: Array = field(default_factory=lambda: np.ones(1, np.float32))

    def fit(self, samples: Array) -> "Scaler":
        """A copy with the centre and scale of these (sample, channel)."""
        if self.mean_rate:
            centre = samples.min(axis=0).clip(max=0)
            scale = np.array([(samples - centre).mean(dtype=np.float64) / self.mean_rate])
        elif self.robust:
            centre, scale = _winsorised_moments(samples, self.floor)
        else:
            centre, scale = samples.mean(axis=0, dtype="f8"), samples.std(axis=0, dtype="f8")
        if not self.per_channel:
            squares = scale**2 if self.centred else centre**2 + scale**2
            scale = np.sqrt(squares.mean(keepdims=True))
        centre, scale = centre * self.centred, np.where(scale > 0, scale, 1)
        fitted = replace(self, centre=centre.astype("f4"), scale=scale.astype("f4"))
        overall = fitted.transform(samples).std() if self.unit_variance else 1
        return replace(fitted, scale=fitted.scale * (overall or 1))

    def transform(self, values: Array) -> Array:
        scaled = (values - self.centre) / self.scale
        return scaled.clip(-CLIP, CLIP, out=scaled) if self.robust else scaled

    def inverse_transform(self, scaled: Array) -> Array:
        return scaled * self.scale + self.centre

    @property
    def ceiling(self) -> Array:
        """The values above which `transform` clips."""
        return self.centre + CLIP * self.scale


def _winsorised_moments(samples: Array, floor: float) -> tuple[Array, Array]:
    for _ in range(CLIPPING_ROUNDS):
        centre, scale = _floored_moments(samples, floor)
        samples = samples.clip(centre - CLIP * scale, centre + CLIP * scale)
    return _floored_moments(samples, floor)


def _floored_moments(samples: Array, floor: float) -> tuple[Array, Array]:
    centre = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    sd = np.sqrt(np.square(samples - centre).mean(axis=0, dtype=np.float64))
    return centre, (sd + (floor * np.median(sd[sd > 0]) if sd.any() else 1.0)).astype(np.float32)
