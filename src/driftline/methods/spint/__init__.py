"""SPINT, the Spatial Permutation-Invariant Neural Transformer (Le et al., arXiv 2507.08402).

The defaults are small enough for two cores; studies/spint.yaml has the paper's sizes.
"""

from dataclasses import dataclass, field
from typing import Literal

from driftline.methods.interface import Method, Stage
from driftline.settings import DROPOUT, POSITIVE, Settings
from driftline.settings.limits import EPOCHS, LONGEST, SEQUENCES, STEPS, WIDTH


@dataclass(frozen=True, kw_only=True)
class Calibration(Settings):
    calibration_trials: int = field(default=96, metadata=SEQUENCES)  # M, or all if there are fewer


@dataclass(frozen=True, kw_only=True)
class SpintSettings(Calibration):
    identity: Literal["context", "absolute", "none"] = "context"
    window_ms: float = field(default=1000.0, metadata={**LONGEST, "rehearsal": 200})  # W
    trial_points: int = field(default=40, metadata={**WIDTH, "ge": 2, "rehearsal": 8})  # T
    width: int = field(default=32, metadata={**WIDTH, "rehearsal": 8})  # H
    heads: int = field(default=8, metadata={**WIDTH, "rehearsal": 2})
    feed_forward: int = field(default=128, metadata={**WIDTH, "rehearsal": 8})
    dropout: float = field(default=0.1, metadata=DROPOUT)
    most_dropped: float = field(default=0.3, metadata={"ge": 0, "le": 1})  # of a batch's units
    steps: int = field(default=2500, metadata={**STEPS, "rehearsal": 2})
    # Passes over the labelled bins, in place of `steps`.
    whole_epochs: int | None = field(default=None, metadata={**EPOCHS, "rehearsal": None})
    windows: int = field(default=64, metadata=SEQUENCES)  # in a batch
    peak_rate: float = field(default=1e-3, metadata=POSITIVE)
    anneal: bool = True
    # Ours: scale the inputs, and the identities over the units. The paper does neither.
    standardise: bool = True
    chunks: Literal["at-peaks", "even"] = "at-peaks"  # where a day has no trial marks

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("`width` must be a multiple of `heads`")


@dataclass(frozen=True, kw_only=True)
class AdaptSettings(Calibration):
    population: float = field(default=1.0, metadata={"gt": 0, "le": 1})  # the share of units kept


METHOD = Method(
    summary="Attention over units, each known only by its own activity during calibration",
    fit=Stage(
        f"{__name__}.train:fit",
        SpintSettings,
        trains=True,
        seconds=30,
        returns=f"{__name__}.model:SourceModel",
    ),
    adapt={"unlabelled": Stage(f"{__name__}.adapt:adapt", AdaptSettings, any_channels=True)},
    regressor=f"{__name__}.model:SpintModel",
    adapts_to_every_day=True,
    search={"calibration_trials": (32, 128), "most_dropped": (0.3, 1), "peak_rate": (5e-4, 1e-3)},
)
