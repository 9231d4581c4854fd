"""The factor-analysis stabiliser (Degenhart et al. 2020, Nature Biomedical Engineering 4:672).

As in Ma et al. 2023, a Wiener filter reads the factors. Each day's channels are scaled first, since
a few bursts would otherwise make the factors; so the thresholds are in units of a channel's SD.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, Stage
from driftline.settings import Settings
from driftline.settings.limits import WIDTH
from driftline.settings.preprocessing import FilterSettings


@dataclass(frozen=True, kw_only=True)
class FactorSettings(FilterSettings):
    factors: int = field(default=10, metadata=WIDTH)


@dataclass(frozen=True, kw_only=True)
class AlignmentSettings(Settings):
    stable_share: float = field(default=0.72, metadata={"gt": 0, "le": 1})  # 60 channels of 83


METHOD = Method(
    summary="Factor analysis on each day, rotated onto the source's by the most stable channels",
    fit=Stage(f"{__name__}.model:fit", FactorSettings),
    adapt={"unlabelled": Stage(f"{__name__}.model:adapt", AlignmentSettings)},
    regressor=f"{__name__}.model:StabiliserModel",
    search={"factors": (5, 10, 20), "stable_share": (0.5, 0.72, 1)},
)
