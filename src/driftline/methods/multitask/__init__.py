"""The multi-task network of the OrthoSchema paper (Tian et al., arXiv 2508.08681), Eq. 1 to 11.

`multitask` is that paper's baseline. `uncertainty` (Kendall et al. 2018) and `gradnorm` (Chen et
al. 2018) learn the weights of its tasks.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import DEPTH, LONGEST, SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import BY_KIND, Gaussian, Smoothing


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(Settings):
    smoothing: Smoothing = field(default=Gaussian(sd_ms=40), metadata=BY_KIND)
    longest_ms: float = field(default=4000.0, metadata=LONGEST)
    backbone: Literal["rnn", "cnn", "mlp"] = "rnn"
    maps: int = field(default=32, metadata={**WIDTH, "rehearsal": 4})  # of the spatial filter
    shared_filter: bool = False  # All days' units go through one filter, padded to one count.
    depth: int = field(default=2, metadata={**DEPTH, "rehearsal": 1})
    width: int = field(default=64, metadata={**WIDTH, "ge": 2, "multiple_of": 2, "rehearsal": 8})
    trials: int = field(default=32, metadata={**SEQUENCES, "ge": 2, "rehearsal": 4})  # in a batch
    steps: int = field(default=400, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=5e-3, metadata=POSITIVE)
    input_dropout: float = field(default=0.5, metadata=DROPOUT)
    class_weight: float = field(default=0.3, metadata=NOT_NEGATIVE)  # α₁
    regression_weight: float = field(default=1.0, metadata=NOT_NEGATIVE)  # α₂
    orthogonality_weight: float = field(default=0.0, metadata=NOT_NEGATIVE)  # α₃
    identity_weight: float = field(default=0.0, metadata=NOT_NEGATIVE)  # α₄
    weighting: Literal["fixed", "uncertainty", "gradnorm"] = "fixed"


@dataclass(frozen=True, kw_only=True)
class TransferSettings(Settings):
    adapt_steps: int = field(default=200, metadata={**STEPS, "rehearsal": 2})
    adapt_trials: int = field(default=16, metadata={**SEQUENCES, "rehearsal": 4})  # in a batch
    adapt_rate: float = field(default=3e-3, metadata=POSITIVE)  # unless selective
    filter_rate: float = field(default=3e-3, metadata=POSITIVE)  # for the day's spatial filter
    filter_decay: float = field(default=1.0, metadata=NOT_NEGATIVE)
    adapt_decay: float = field(default=1e-4, metadata=NOT_NEGATIVE)
    adapt_dropout: float = field(default=0.5, metadata=DROPOUT)
    selective: bool = False
    selected_rate: float = field(default=1e-2, metadata=POSITIVE)
    retention: float = field(default=0.3, metadata={"gt": 0, "le": 1})  # γ, if selective
    identity_penalty: float = field(default=1.0, metadata=NOT_NEGATIVE)  # β


FIT = Stage(f"{__name__}.train:fit", NetworkSettings, trains=True, seconds=12)
TRANSFER = Stage(
    f"{__name__}.adapt:adapt", TransferSettings, trains=True, seconds=3, any_channels=True
)

METHOD = Method(
    summary="One network for all targets, fine-tuned whole on the new day's labelled trials",
    fit=FIT,
    adapt={"few-shot": TRANSFER, "oracle": OnNewDay.REFIT},
    regressor=f"{__name__}.model:MultiTaskModel",
    classifier=f"{__name__}.model:MultiTaskModel",
    multi_task=True,
    causal=False,
    search={"filter_rate": (1e-3, 1e-2), "filter_decay": (0.1, 3), "adapt_dropout": (0.3, 0.6)},
)
UNCERTAINTY = replace(
    METHOD,
    summary="The multi-task network, with each task weighted by a learned uncertainty",
    defaults={"weighting": "uncertainty"},
    from_description=True,
)
GRADNORM = replace(
    METHOD,
    summary="The multi-task network, with task weights that balance the tasks' gradients",
    fit=replace(FIT, seconds=30),
    defaults={"weighting": "gradnorm"},
    from_description=True,
)
