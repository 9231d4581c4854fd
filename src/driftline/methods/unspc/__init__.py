"""Uncertainty-guided Self-paced Cycling (Wei et al., arXiv 2607.24031).

Eq. 1 to 7 are the `rpd` method, Eq. 8 to 14 are in `selection`, and Eq. 15 to 20 in `cycling`.
docs/methods.md lists the values that the paper omits, and our departures from it.
"""

from dataclasses import dataclass, field, replace
from typing import Literal

from driftline.methods import rpd
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE
from driftline.settings.limits import EPOCHS, SEQUENCES
from driftline.settings.training import Optimised


@dataclass(frozen=True, kw_only=True)
class RefineSettings(Optimised, rpd.Robustness):
    beta: float = field(default=0.1, metadata=NOT_NEGATIVE)  # β: weight of the pseudo-labels
    eta: float = field(default=0.2, metadata=NOT_NEGATIVE)  # η: weight of MMD
    phi: float = field(default=0.5, metadata=NOT_NEGATIVE)  # φ: weight of target consistency
    rank_decay: float = field(default=0.1, metadata=NOT_NEGATIVE)  # the β of Eq. 14
    passes: int = field(default=10, metadata={**SEQUENCES, "ge": 2, "rehearsal": 2})  # M
    first_share: float = field(default=0.2, metadata={"gt": 0, "le": 1})  # γ₀
    share_step: float = field(default=0.04, metadata=NOT_NEGATIVE)  # Δγ
    cycles: int = field(default=20, metadata={**EPOCHS, "rehearsal": 2})
    # A cycle's epochs: of each loss in turn, of one alone, or of their sum.
    phases: Literal["alternate", "adaptation", "generalisation", "joint"] = "alternate"


REFINE = Stage(
    f"{__name__}.adapt:adapt",
    RefineSettings,
    trains=True,
    seconds=2,
    stacks=("alpha", "beta", "eta", "phi", "rank_decay", "first_share", "share_step"),
    needs_source=True,
)

METHOD = replace(
    rpd.METHOD,
    summary="Masked pre-training, then self-training on the new day's most certain bins",
    adapt={"unlabelled": REFINE},
    search={"beta": (0.05, 0.1, 0.5), "eta": (0.05, 0.2, 0.5), "phi": (0.1, 0.5, 1)},
)
