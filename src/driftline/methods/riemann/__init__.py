"""The classical decoder of imagined movement."""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import POSITIVE
from driftline.settings.preprocessing import Filtered


@dataclass(frozen=True, kw_only=True)
class RiemannSettings(Filtered):
    band_hz: tuple[float, float] = (8.0, 30.0)
    penalty: float = field(default=1.0, metadata=POSITIVE)  # the inverse of scikit-learn's C


METHOD = Method(
    summary="Logistic regression on EEG covariances, in the tangent space at the person's rest",
    fit=Stage(f"{__name__}.model:fit", RiemannSettings),
    adapt={"rest": Stage(f"{__name__}.model:adapt"), "zero-shot": OnNewDay.KEEP},
    classifier=f"{__name__}.model:RiemannModel",
    search={"penalty": (0.01, 0.1, 0.3, 3, 10, 30, 100, 1000)},
    extra="eeg",
)
