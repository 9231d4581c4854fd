"""S-DACTM: a trained `dactm` gains gated spiking branches (Eq. 17 to 20), and all is trained on."""

from dataclasses import dataclass, field, replace

from driftline.methods import dactm
from driftline.methods.interface import Stage
from driftline.settings import POSITIVE
from driftline.settings.limits import STEPS
from driftline.settings.training import TrialBatches


@dataclass(frozen=True, kw_only=True)
class SpikingSettings(TrialBatches):
    spiking_steps: int = field(default=250, metadata={**STEPS, "rehearsal": 2})
    spiking_rate: float = field(default=1e-3, metadata=POSITIVE)


METHOD = replace(
    dactm.METHOD,
    summary="The trained `dactm`, with spiking branches added behind gates that start at zero",
    fit=Stage(
        f"{__name__}.train:fit",
        SpikingSettings,
        trains=True,
        seconds=12,
        starts_from=dactm.METHOD.fit,
    ),
    classifier=f"{__name__}.model:SpikingModel",
)
