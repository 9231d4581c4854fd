"""The Kalman filter of Wu et al. 2006 (Neural Computation 18:80), at its steady-state gain.

Its state is the target and the target's last change, so it serves position and velocity alike.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import RESCALED_KEPT_OR_REFITTED, Method, Stage
from driftline.settings import POSITIVE, Settings


@dataclass(frozen=True, kw_only=True)
class KalmanSettings(Settings):
    """Unless they are set, each is chosen by the error on the labelled days."""

    # How far the counts run ahead of the movement.
    lead_ms: float | None = field(default=None, metadata={"ge": 0, "le": 1000})
    # The filter takes the counts' noise to be white. As it is not, it may need scaling.
    noise_gain: float | None = field(default=None, metadata=POSITIVE)


METHOD = Method(
    summary="A linear model of the movement, corrected by each bin's counts",
    fit=Stage(f"{__name__}.model:fit", KalmanSettings),
    adapt=RESCALED_KEPT_OR_REFITTED,
    regressor=f"{__name__}.model:KalmanModel",
    search={"lead_ms": (0, 100, 200), "noise_gain": (1, 3, 10)},
)
