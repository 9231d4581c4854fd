"""The recurrent baseline of FALCON (Karpowicz et al. 2024): one LSTM layer and a linear read-out.

It trains for a fixed number of steps at a falling rate, where FALCON's stops early.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import RESCALED_KEPT_OR_REFITTED, Method, Stage
from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import FILTER_WIDTH


@dataclass(frozen=True, kw_only=True)
class RnnSettings(Settings):
    width: int = field(default=64, metadata={**WIDTH, "rehearsal": 8})
    steps: int = field(default=800, metadata={**STEPS, "rehearsal": 2})
    crops: int = field(default=32, metadata=SEQUENCES)  # in a batch
    crop_ms: float = field(default=3000.0, metadata=FILTER_WIDTH)
    input_dropout: float = field(default=0.2, metadata=DROPOUT)
    peak_rate: float = field(default=5e-3, metadata=POSITIVE)
    decay: float = field(default=0.01, metadata=NOT_NEGATIVE)  # AdamW's


METHOD = Method(
    summary="An LSTM on the scaled counts",
    fit=Stage(f"{__name__}.train:fit", RnnSettings, trains=True, seconds=10),
    adapt=RESCALED_KEPT_OR_REFITTED,
    regressor=f"{__name__}.model:RnnModel",
    search={"width": (64, 128), "peak_rate": (1e-3, 5e-3), "input_dropout": (0.2, 0.4)},
)
