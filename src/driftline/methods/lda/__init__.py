"""The classical floor for a class target."""

from dataclasses import dataclass, field, replace

from driftline.methods.interface import Stage, trial_classifier
from driftline.settings import SHARE, Settings


@dataclass(frozen=True, kw_only=True)
class LdaSettings(Settings):
    shrinkage: float | None = field(default=None, metadata=SHARE)  # or else Ledoit and Wolf's


METHOD = replace(
    trial_classifier(
        "Shrinkage LDA on each trial's mean square-root counts",
        Stage("driftline.methods.lda.model:fit", LdaSettings),
        "driftline.methods.lda.model:LdaModel",
    ),
    search={"shrinkage": (0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.95)},
)
