"""The papers' adaptations on `steady`'s network, which tell its network's gain from its own."""

from dataclasses import dataclass, field, replace

from driftline.methods import cyclegan, steady, unspc
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE
from driftline.settings.limits import BATCH, EPOCHS
from driftline.settings.preprocessing import BY_KIND, Smoothing, Unsmoothed


@dataclass(frozen=True, kw_only=True)
class Refining(unspc.RefineSettings):
    batch: int = field(default=16, metadata={**BATCH, "ge": 2})  # crops
    learning_rate: float = field(default=1e-3, metadata=POSITIVE)
    # On this network, the paper's weights for Eq. 4 and Eq. 18 each cost much of velocity's R².
    consistency: float = field(default=0.0, metadata=NOT_NEGATIVE)
    phi: float = field(default=0.0, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class Aligning(cyclegan.AlignerSettings):
    # As many steps as 400 epochs of trial windows, which are a fifth of all bins.
    epochs: int = field(default=80, metadata={**EPOCHS, "rehearsal": 2})
    smoothing: Smoothing = field(default=Unsmoothed(), metadata=BY_KIND)  # The network reads bins.


UNSPC = replace(
    steady.METHOD,
    summary="The `steady` network, refined on the new day as in UnSPC",
    adapt={
        "unlabelled": Stage(
            f"{__name__}.unspc:adapt", Refining, trains=True, seconds=15, needs_source=True
        )
    },
    search=unspc.METHOD.search,
)
CYCLEGAN = replace(
    steady.METHOD,
    summary="The `steady` network, behind a Cycle-GAN",
    adapt={
        "unlabelled": Stage(
            f"{__name__}.cyclegan:adapt", Aligning, trains=True, seconds=30, needs_source=True
        )
    },
    regressor=f"{__name__}.cyclegan:AlignedModel",
    fixed=("smoothing",),
    search=cyclegan.METHOD.search,
)
