"""Linear models on a new day's labelled trials alone: the floor for any transfer method."""

from dataclasses import dataclass, field

from driftline.methods import wiener
from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import POSITIVE
from driftline.settings.preprocessing import BY_KIND, TAPS, Smoothing, Unsmoothed


@dataclass(frozen=True, kw_only=True)
class ShotFilter(wiener.WienerSettings):
    """From few trials, more taps did better than a smoothing filter."""

    smoothing: Smoothing = field(default=Unsmoothed(), metadata=BY_KIND)
    taps: int = field(default=12, metadata=TAPS)


@dataclass(frozen=True, kw_only=True)
class ScratchSettings(ShotFilter):
    class_penalty: float = field(default=10.0, metadata=POSITIVE)  # 1 / scikit-learn's C
    class_spans: int = field(default=2, metadata={"ge": 1, "le": 100})  # of a trial, averaged apart


METHOD = Method(
    summary="Ridge regression, or logistic regression for a class, on the labelled trials alone",
    fit=Stage(f"{__name__}.model:fit", ScratchSettings),
    adapt={"few-shot": OnNewDay.REFIT, "oracle": OnNewDay.REFIT},
    regressor="driftline.methods.wiener.model:WienerModel",
    classifier="driftline.methods.lda.model:MeansClassifier",
    adapts_to_every_day=True,
    search={"taps": (4, 8, 16), "class_penalty": (1, 10, 100)},
)
