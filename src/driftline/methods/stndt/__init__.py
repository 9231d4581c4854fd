"""STNDT (Le and Shlizerman, NeurIPS 2022): attention over time and over units, on whole trials.

It has no way to carry a model to other units. So it learns each day's rates from that day's
calibration trials, which needs no labels, and only its read-out is fitted to the labelled ones.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import DEPTH, LONGEST, SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import TAPS


@dataclass(frozen=True, kw_only=True)
class StndtSettings(Settings):
    longest_ms: float = field(default=4000.0, metadata=LONGEST)
    depth: int = field(default=2, metadata={**DEPTH, "rehearsal": 1})
    width: int = field(default=32, metadata={**WIDTH, "ge": 2, "multiple_of": 2, "rehearsal": 4})
    trials: int = field(default=16, metadata={**SEQUENCES, "ge": 2, "rehearsal": 4})  # in a batch
    steps: int = field(default=300, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=5e-3, metadata=POSITIVE)
    decay: float = field(default=5e-5, metadata=NOT_NEGATIVE)  # AdamW's
    dropout: float = field(default=0.1, metadata=DROPOUT)
    hidden_share: float = field(default=0.25, metadata={"gt": 0, "lt": 1})  # of the counts
    contrast_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)
    rate_taps: int = field(default=8, metadata=TAPS)


METHOD = Method(
    summary="A transformer infers the day's rates without labels, for ridge regression",
    fit=Stage(f"{__name__}.train:fit", StndtSettings, trains=True, seconds=15),
    adapt={"few-shot": OnNewDay.REFIT, "oracle": OnNewDay.REFIT},
    regressor=f"{__name__}.model:StndtModel",
    adapts_to_every_day=True,
    multi_task=True,
    causal=False,
    search={"hidden_share": (0.25, 0.5), "peak_rate": (1e-3, 5e-3), "rate_taps": (2, 8)},
)
