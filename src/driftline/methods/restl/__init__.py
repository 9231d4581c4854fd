"""ResTL (An et al. 2024): a model is fine-tuned on class signals that it makes from rest."""

from dataclasses import dataclass, field
from typing import Literal

from driftline.methods.backbones import NetworkSettings, over
from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE, SHARE, Settings
from driftline.settings.limits import BATCH, EPOCHS, SEQUENCES, STEPS


@dataclass(frozen=True, kw_only=True)
class Disentangling(NetworkSettings):
    task_weight: float = field(default=0.5, metadata=NOT_NEGATIVE)
    subject_weight: float = field(default=0.05, metadata=NOT_NEGATIVE)
    prototype_rate: float = field(default=1e-5, metadata=SHARE)


@dataclass(frozen=True, kw_only=True)
class Calibration(Settings):
    start_from: Literal["rest", "noise"] = "rest"
    synthesis_steps: int = field(default=300, metadata={**STEPS, **NOT_NEGATIVE, "rehearsal": 2})
    synthesis_rate: float = field(default=5e-3, metadata=POSITIVE)
    keep_weight: float = field(default=10.0, metadata=NOT_NEGATIVE)  # of the subject's features
    chunk: int = field(default=64, metadata=SEQUENCES)  # signals that are made at once
    adapt_epochs: int = field(default=10, metadata={**EPOCHS, "rehearsal": 1})
    adapt_batch: int = field(default=128, metadata={**BATCH, "ge": 4})
    adapt_rate: float = field(default=5e-5, metadata=POSITIVE)
    adapt_moments: bool = True  # whether batch normalisation takes on those of the made signals


RESTL = Method(
    summary="A backbone with task and subject features, fine-tuned on signals made from rest",
    fit=Stage(f"{__name__}.model:fit", Disentangling, trains=True, seconds=2),
    adapt={
        "rest": Stage(f"{__name__}.adapt:adapt", Calibration, trains=True, seconds=5),
        "zero-shot": OnNewDay.KEEP,
    },
    classifier=f"{__name__}.model:RestlModel",
)
EEGNET, CONFORMER = (over(name, RESTL) for name in ("eegnet", "conformer"))
