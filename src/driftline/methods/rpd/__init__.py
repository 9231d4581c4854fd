"""The Robust Pre-training Decoder: Eq. 1 to 7 of UnSPC (Wei et al., arXiv 2607.24031).

The paper omits the widths, the epochs, c and w₀; docs/methods.md lists the values used here.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import RESCALE, Method, Stage
from driftline.settings import NOT_NEGATIVE, SHARE, Settings
from driftline.settings.limits import STEPS
from driftline.settings.training import MlpSettings


@dataclass(frozen=True, kw_only=True)
class Robustness(Settings):
    """What pre-training and refinement have in common."""

    alpha: float = field(default=1.0, metadata=NOT_NEGATIVE)  # α: weight of the clean source losses
    masked_share: float = field(default=0.21, metadata=SHARE)  # c / channels: 20 of 96


@dataclass(frozen=True, kw_only=True)
class RpdSettings(MlpSettings, Robustness):
    warm_up: int = field(default=300, metadata={**STEPS, **NOT_NEGATIVE})  # w₀, in steps


METHOD = Method(
    summary="UnSPC's masked pre-training alone, behind the new day's own scaling",
    fit=Stage(f"{__name__}.train:fit", RpdSettings, trains=True, seconds=1, stacks=("alpha",)),
    adapt={"unlabelled": RESCALE},
    regressor="driftline.methods.static.model:MlpModel",
    search={"alpha": (0.1, 0.5, 1, 2), "masked_share": (0.1, 0.21, 0.4)},
)
