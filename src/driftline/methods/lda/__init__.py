"""The classical floor for a class target."""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import SHARE, Settings


@dataclass(frozen=True, kw_only=True)
class LdaSettings(Settings):
    shrinkage: float | None = field(default=None, metadata=SHARE)  # or else Ledoit and Wolf's


METHOD = Method(
    summary="Shrinkage LDA on each trial's mean square-root counts",
    fit=Stage(f"{__name__}.model:fit", LdaSettings),
    adapt={"zero-shot": OnNewDay.KEEP, "oracle": OnNewDay.REFIT},
    classifier=f"{__name__}.model:MeansClassifier",
    search={"shrinkage": (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)},
)
