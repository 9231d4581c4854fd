"""The Wiener filter, after Ma et al. 2023 (eLife 12:e84296).

Departures: inputs are scaled, so the penalties span a wider range; and a trial's first bins read
their history from the bins before the trial.
"""

from dataclasses import dataclass

from driftline.methods.interface import RESCALED_KEPT_OR_REFITTED, Method, Stage
from driftline.settings.preprocessing import FilterSettings


@dataclass(frozen=True, kw_only=True)
class WienerSettings(FilterSettings):
    robust: bool = True  # Otherwise inputs are plain z-scores, as in FALCON's demo decoder.


METHOD = Method(
    summary="Ridge regression on the last few bins, its penalty chosen by cross-validation",
    fit=Stage(f"{__name__}.model:fit", WienerSettings),
    adapt=RESCALED_KEPT_OR_REFITTED,
    regressor=f"{__name__}.model:WienerModel",
    search={"taps": (1, 2, 3, 4, 6, 8, 12, 16)},
)
