"""Settings of regression on lagged bins."""

from dataclasses import dataclass, field

from driftline.settings.preprocessing import Smoothed

TAPS = {"ge": 1, "le": 100, "rehearsal": 2}


@dataclass(frozen=True, kw_only=True)
class Lagged(Smoothed):
    taps: int = field(default=4, metadata=TAPS)  # this bin and those before it


@dataclass(frozen=True, kw_only=True)
class FilterSettings(Lagged):
    """For a Wiener filter."""

    folds: int = field(default=4, metadata={"ge": 2, "le": 100})
