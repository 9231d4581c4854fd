"""Cycle-GAN (Ma et al. 2023, eLife 12:e84296), which the UnSPC paper calls UAN.

The sizes and losses are those of its authors' notebook, where that differs from their paper. It
runs a fixed number of epochs; they report the best epoch on the new day's labels.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import wiener
from driftline.methods.interface import Method, Stage
from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE
from driftline.settings.limits import BATCH, EPOCHS
from driftline.settings.preprocessing import Smoothed


@dataclass(frozen=True, kw_only=True)
class AlignerSettings(Smoothed):
    epochs: int = field(default=400, metadata={**EPOCHS, "rehearsal": 2})
    batch: int = field(default=256, metadata=BATCH)
    dropout: float = field(default=0.2, metadata=DROPOUT)
    generator_rate: float = field(default=1e-3, metadata=POSITIVE)
    discriminator_rate: float = field(default=1e-2, metadata=POSITIVE)
    cycle_weight: float = field(default=5.0, metadata=NOT_NEGATIVE)
    identity_weight: float = field(default=5.0, metadata=NOT_NEGATIVE)
    mean_input: float = field(default=0.5, metadata=POSITIVE)  # 10 Hz, as counts in 50 ms


ALIGN = Stage(
    f"{__name__}.adapt:align",
    AlignerSettings,
    trains=True,
    seconds=30,
    stacks=("cycle_weight", "identity_weight"),
    needs_source=True,
    serves_all_targets=True,
)
FEW_SHOT = replace(
    ALIGN,
    function=f"{__name__}.adapt:align_any_units",
    read_out=Stage(f"{__name__}.adapt:read_out"),
    any_channels=True,
)

METHOD = Method(
    summary="Cycle-GAN maps the new day's rates onto the source's, for the source's Wiener filter",
    fit=wiener.METHOD.fit,
    adapt={"unlabelled": ALIGN, "few-shot": FEW_SHOT},
    regressor=f"{__name__}.model:CycleGanModel",
    search={"cycle_weight": (1, 5, 20), "identity_weight": (0, 1, 5), "epochs": (100, 400)},
)
