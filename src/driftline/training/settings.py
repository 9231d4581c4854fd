"""Settings that several methods share. Reading them does not import torch."""

from dataclasses import dataclass, field
from typing import Literal

from driftline.settings import (
    BATCH,
    DEPTH,
    EPOCHS,
    NOT_NEGATIVE,
    POSITIVE,
    SEQUENCES,
    SHARE,
    STEPS,
    WIDTH,
    Settings,
)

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


@dataclass(frozen=True, kw_only=True)
class FineTuning(Settings):
    """Named apart from the fit's settings, so that changing them keeps the shared fit."""

    adapt_epochs: int = field(default=40, metadata={**EPOCHS, "rehearsal": 2})
    adapt_batch: int = field(default=128, metadata={**BATCH, "ge": 2})
    adapt_rate: float = field(default=1e-3, metadata=POSITIVE)
    adapt_decay: float = field(default=5e-4, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class Optimised(Settings):
    """Adam, with the values of the UnSPC paper."""

    batch: int = field(default=128, metadata={**BATCH, "ge": 2})
    learning_rate: float = field(default=5e-3, metadata=POSITIVE)
    weight_decay: float = field(default=5e-4, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class MlpSettings(Smoothed, Optimised):
    hidden: tuple[int, ...] = field(
        default=(128, 64, 32), metadata={"min_length": 1, "max_length": DEPTH["le"]}
    )
    dropout: float = field(default=0.25, metadata={**SHARE, "le": 0.99})
    epochs: int = field(default=40, metadata={**EPOCHS, "rehearsal": 2})

    def __post_init__(self) -> None:
        if not 1 <= min(self.hidden) <= max(self.hidden) <= WIDTH["le"]:
            raise ValueError(f"each width in `hidden` must be from 1 to {WIDTH['le']}")


@dataclass(frozen=True, kw_only=True)
class Augmentation(Settings):
    """Sizes are in the unit of the scaled inputs."""

    gain_sd: float = field(default=0.3, metadata=NOT_NEGATIVE)  # of its logarithm
    offset_sd: float = field(default=0.7, metadata=NOT_NEGATIVE)
    trend_sd: float = field(default=0.1, metadata=NOT_NEGATIVE)  # at a trial's ends
    noise_sd: float = field(default=0.5, metadata=NOT_NEGATIVE)
    dropped_share: float = field(default=0.2, metadata=SHARE)


@dataclass(frozen=True, kw_only=True)
class TrialBatches(Augmentation):
    trials: int = field(default=48, metadata={**SEQUENCES, "rehearsal": 4})  # in a batch
    decay: float = field(default=2e-4, metadata=NOT_NEGATIVE)  # AdamW's
    dropout: float = field(default=0.1, metadata={**SHARE, "le": 0.99})


@dataclass(frozen=True, kw_only=True)
class TrialTraining(TrialBatches):
    """One budget for every network that classifies trials."""

    steps: int = field(default=700, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=3e-3, metadata=POSITIVE)


@dataclass(frozen=True, kw_only=True)
class TrialNetwork(TrialTraining):
    longest_ms: float = field(default=4000.0, metadata={"gt": 0, "le": 60_000})  # read at once
    width: int = field(default=48, metadata={**WIDTH, "ge": 4, "multiple_of": 4, "rehearsal": 8})
    steadied: bool = True  # square roots, and a scale for each channel; or counts, and one for all


@dataclass(frozen=True, kw_only=True)
class WaveformTraining(Filtered):
    epochs: int = field(default=40, metadata={**EPOCHS, "rehearsal": 1})
    batch: int = field(default=64, metadata={**BATCH, "ge": 4})
    learning_rate: float = field(default=2e-3, metadata=POSITIVE)
    anneal: bool = True
    validation_share: float = field(default=0.2, metadata={"ge": 0, "le": 0.5})
