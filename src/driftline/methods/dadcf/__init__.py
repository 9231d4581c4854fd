"""In the style of DA-DCF (Dong et al. 2023, Biomed. Signal Process. Control 81:104453).

Only its description in the UnSPC paper was available: features are aligned by a divergence. We use
that paper's network, divergence and weight.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import static
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE
from driftline.settings.training import FineTuning


@dataclass(frozen=True, kw_only=True)
class DadcfSettings(FineTuning):
    mmd_weight: float = field(default=0.2, metadata=NOT_NEGATIVE)


ALIGN = Stage(
    f"{__name__}.adapt:adapt",
    DadcfSettings,
    trains=True,
    seconds=1,
    stacks=("mmd_weight",),
    needs_source=True,
)

METHOD = replace(
    static.METHOD,
    summary="The static network, fine-tuned to bring the two days' features together by MMD",
    adapt={"unlabelled": ALIGN},
    search={"mmd_weight": (0.05, 0.2, 1, 5), "adapt_rate": (1e-4, 1e-3, 5e-3)},
    from_description=True,
)
