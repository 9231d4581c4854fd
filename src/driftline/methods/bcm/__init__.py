"""In the style of the baseline correction module (Kwak et al. 2023)."""

from dataclasses import dataclass, field

from driftline.methods.backbones import NetworkSettings, over
from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import NOT_NEGATIVE
from driftline.settings.limits import DURATION


@dataclass(frozen=True, kw_only=True)
class BcmSettings(NetworkSettings):
    rest_s: float = field(default=60.0, metadata=DURATION)  # the most that it reads of a person
    centre_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)


BCM = Method(
    summary="A backbone's features, less what the person's rest predicts of them",
    fit=Stage(f"{__name__}.model:fit", BcmSettings, trains=True, seconds=1.3),
    adapt={"rest": Stage(f"{__name__}.model:adapt"), "zero-shot": OnNewDay.KEEP},
    classifier=f"{__name__}.model:BcmModel",
    from_description=True,
)
EEGNET, CRAM, CONFORMER = (over(name, BCM) for name in ("eegnet", "cram", "conformer"))
