"""Wasserstein Distance Guided Representation Learning (Shen et al., AAAI 2018).

The critic and the optimisers are its authors'. The network is the UnSPC paper's, with a squared
error, and starts from the source model.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import static
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE
from driftline.settings.limits import BATCH, EPOCHS, WIDTH
from driftline.settings.training import FineTuning


@dataclass(frozen=True, kw_only=True)
class WdgrlSettings(FineTuning):
    adapt_batch: int = field(default=32, metadata={**BATCH, "ge": 2})
    adapt_rate: float = field(default=1e-4, metadata=POSITIVE)
    adapt_decay: float = field(default=1e-4, metadata=NOT_NEGATIVE)
    critic_width: int = field(default=100, metadata=WIDTH)
    critic_steps: int = field(default=5, metadata=EPOCHS)
    critic_rate: float = field(default=1e-4, metadata=POSITIVE)
    penalty_weight: float = field(default=10.0, metadata=NOT_NEGATIVE)
    distance_weight: float = field(default=1.0, metadata=NOT_NEGATIVE)


ALIGN = Stage(
    f"{__name__}.adapt:adapt",
    WdgrlSettings,
    trains=True,
    seconds=5,
    stacks=("penalty_weight", "distance_weight"),
    needs_source=True,
)

METHOD = replace(
    static.METHOD,
    summary="The static network, fine-tuned against a critic of the two days' features",
    adapt={"unlabelled": ALIGN},
    search={"distance_weight": (0.03, 0.1, 0.3, 1), "adapt_rate": (3e-5, 1e-4, 1e-3)},
)
