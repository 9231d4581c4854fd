"""Settings of the filters and lags before a decoder."""

from dataclasses import dataclass, field
from typing import Literal

from driftline.settings import Settings

FILTER_WIDTH = {"gt": 0, "le": 10_000}
TAPS = {"ge": 1, "le": 100, "rehearsal": 2}


@dataclass(frozen=True, kw_only=True)
class Exponential(Settings):
    kind: Literal["exponential"] = "exponential"
    tau_ms: float = field(default=150.0, metadata=FILTER_WIDTH)
    length_ms: float | None = field(default=None, metadata=FILTER_WIDTH)  # else four times that


@dataclass(frozen=True, kw_only=True)
class Gaussian(Settings):
    """Centred, so it reads future bins."""

    kind: Literal["gaussian"] = "gaussian"
    sd_ms: float = field(default=100.0, metadata=FILTER_WIDTH)


@dataclass(frozen=True, kw_only=True)
class Unsmoothed(Settings):
    kind: Literal["none"] = "none"


Smoothing = Exponential | Gaussian | Unsmoothed
BY_KIND = {"discriminator": "kind"}


@dataclass(frozen=True, kw_only=True)
class Smoothed(Settings):
    """The base for methods that smooth their input. A study's `smoothing` replaces the default."""

    smoothing: Smoothing = field(default=Exponential(), metadata=BY_KIND)


@dataclass(frozen=True, kw_only=True)
class Filtered(Settings):
    """The base for methods that read a waveform. They are handed it resampled and band-passed."""

    band_hz: tuple[float, float] = (0.5, 40.0)
    rate_hz: float = field(default=80.0, metadata={"ge": 16, "le": 2000})

    def __post_init__(self) -> None:
        if not 0 < self.band_hz[0] < min(self.band_hz[1], 0.4 * self.rate_hz):
            raise ValueError(
                "`band_hz` must be two rising frequencies, as in [8, 30], the first above 0 and "
                "below 0.4 of `rate_hz`"
            )


@dataclass(frozen=True, kw_only=True)
class Lagged(Smoothed):
    taps: int = field(default=4, metadata=TAPS)  # this bin and those before it


@dataclass(frozen=True, kw_only=True)
class FilterSettings(Lagged):
    """For a Wiener filter."""

    folds: int = field(default=4, metadata={"ge": 2, "le": 100})
