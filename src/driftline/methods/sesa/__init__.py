"""In the style of SeSA (Wei et al., BIBM 2024; arXiv 2407.17758).

Only its abstract was available: global alignment, alignment within speed subdomains, and
feature-label consistency, with a few labels. The losses and their weights are our choices.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import static
from driftline.methods.interface import Stage
from driftline.settings import NOT_NEGATIVE
from driftline.settings.limits import WIDTH
from driftline.settings.training import FineTuning


@dataclass(frozen=True, kw_only=True)
class SesaSettings(FineTuning):
    mmd_weight: float = field(default=0.2, metadata=NOT_NEGATIVE)
    subdomain_weight: float = field(default=0.2, metadata=NOT_NEGATIVE)
    consistency_weight: float = field(default=1.0, metadata=NOT_NEGATIVE)
    subdomains: int = field(default=4, metadata=WIDTH)


ALIGN = Stage(f"{__name__}.adapt:adapt", SesaSettings, trains=True, seconds=2, needs_source=True)

METHOD = replace(
    static.METHOD,
    summary="The static network, fine-tuned on a few labelled trials and aligned speed by speed",
    adapt={"few-shot": ALIGN},
    search={"subdomain_weight": (0.05, 0.2, 1), "adapt_rate": (1e-4, 1e-3, 5e-3)},
    from_description=True,
)
