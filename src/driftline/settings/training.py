"""Settings of training that several methods share."""

from dataclasses import dataclass, field

from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE, SHARE, Settings
from driftline.settings.limits import BATCH, DEPTH, EPOCHS, LONGEST, SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import Filtered, Smoothed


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
    dropout: float = field(default=0.25, metadata=DROPOUT)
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
    dropout: float = field(default=0.1, metadata=DROPOUT)


@dataclass(frozen=True, kw_only=True)
class TrialNetwork(TrialBatches):
    """One budget for every network that classifies trials."""

    steps: int = field(default=700, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=3e-3, metadata=POSITIVE)
    longest_ms: float = field(default=4000.0, metadata=LONGEST)
    width: int = field(default=48, metadata={**WIDTH, "ge": 4, "multiple_of": 4, "rehearsal": 8})
    steadied: bool = True  # square roots, and a scale for each channel; or counts, and one for all


@dataclass(frozen=True, kw_only=True)
class WaveformTraining(Filtered):
    epochs: int = field(default=40, metadata={**EPOCHS, "rehearsal": 1})
    batch: int = field(default=64, metadata={**BATCH, "ge": 4})
    learning_rate: float = field(default=2e-3, metadata=POSITIVE)
    anneal: bool = True
    validation_share: float = field(default=0.2, metadata={"ge": 0, "le": 0.5})
