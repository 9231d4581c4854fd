"""In the style of NoMAD (Karpowicz et al. 2025, Nature Communications 16:4662).

It is written from a description of the paper, and the loss weights are ours. Its authors' code
forbids derivative work, and was not read. Its licence cites the patent filing US20220129071A1.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import lfads
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import SEQUENCES, STEPS


@dataclass(frozen=True, kw_only=True)
class NomadSettings(Settings):
    # A covariance from few windows is too narrow, and matching it would inflate the states.
    adapt_crops: int = field(default=256, metadata={**SEQUENCES, "ge": 2, "rehearsal": 16})
    adapt_steps: int = field(default=100, metadata={**STEPS, "rehearsal": 2})
    adapt_rate: float = field(default=3e-4, metadata=POSITIVE)
    alignment_weight: float = field(default=1.0, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class FewShotSettings(NomadSettings, lfads.FewShotSettings):
    alignment_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)


ALIGN = Stage(f"{__name__}.adapt:adapt", NomadSettings, trains=True, seconds=4, needs_source=True)
FEW_SHOT = replace(
    ALIGN,
    function=f"{__name__}.adapt:with_shots",
    settings=FewShotSettings,
    seconds=20,
    any_channels=True,
)

METHOD = replace(
    lfads.METHOD,
    summary="Aligns the new day until a frozen LFADS has the source's distribution of states",
    adapt={"unlabelled": ALIGN, "few-shot": FEW_SHOT},
    search={"alignment_weight": (0.1, 1, 10), "adapt_rate": (1e-4, 3e-4, 1e-3)},
)
