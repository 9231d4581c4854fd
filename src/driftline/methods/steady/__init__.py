"""Driftline's own causal decoder. docs/steady.md explains it, and the evidence for each part."""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE, SHARE, Settings
from driftline.settings.limits import DURATION, SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import FILTER_WIDTH

LEAD_S = 0.1  # by which activity comes before behaviour
MOST_NETWORKS = 64


@dataclass(frozen=True, kw_only=True)
class SteadySettings(Settings):
    networks: int = field(default=3, metadata={"ge": 1, "le": MOST_NETWORKS, "rehearsal": 1})
    read_in: int = field(default=16, metadata=WIDTH)
    width: int = field(default=48, metadata={**WIDTH, "rehearsal": 8})
    steps: int = field(default=1200, metadata={**STEPS, "rehearsal": 2})
    crops: int = field(default=32, metadata=SEQUENCES)  # in a batch
    crop_ms: float = field(default=3000.0, metadata=FILTER_WIDTH)
    peak_rate: float = field(default=0.01, metadata=POSITIVE)
    shrinking: float = field(default=0.7, metadata=NOT_NEGATIVE)  # AdamW's decay
    mixing: float = field(default=0.7, metadata=NOT_NEGATIVE)  # what other channels add to each
    lost_share: float = field(default=0.1, metadata=SHARE)  # of the channels, in each crop


@dataclass(frozen=True, kw_only=True)
class Realigning(Settings):
    calibration_s: float | None = field(default=None, metadata=DURATION)  # Only the first, if set.
    adapt_steps: int = field(default=30, metadata={**STEPS, **NOT_NEGATIVE, "rehearsal": 2})
    adapt_crops: int = field(default=32, metadata={**SEQUENCES, "ge": 2})
    adapt_rate: float = field(default=3e-3, metadata=POSITIVE)
    restraint: float = field(default=1.0, metadata=NOT_NEGATIVE)  # the cost of moving the read-in
    retuning: float = field(default=1.0, metadata={"ge": 0, "le": 1})


METHOD = Method(
    summary="Small LSTMs whose read-in is realigned to each day, by their states and the tuning",
    fit=Stage(f"{__name__}.train:fit", SteadySettings, trains=True, seconds=25),
    adapt={
        "unlabelled": Stage(f"{__name__}.adapt:adapt", Realigning, trains=True, seconds=1),
        "zero-shot": OnNewDay.KEEP,
        "oracle": OnNewDay.REFIT,
    },
    regressor=f"{__name__}.model:SteadyModel",
    multi_task=True,
    search={"mixing": (0.4, 0.7, 1), "shrinking": (0.3, 0.7), "restraint": (0, 1, 3)},
)
