"""In the style of LFDA (Yang et al. 2024, Comput. Methods Programs Biomed. 251:108208).

Only its description in the UnSPC paper was available: augmentation, with contrastive learning. The
augmentations, their sizes and the loss are our choices.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import static
from driftline.methods.interface import RESCALE, OnNewDay, Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE, SHARE
from driftline.settings.training import MlpSettings


@dataclass(frozen=True, kw_only=True)
class LfdaSettings(MlpSettings):
    dropped_share: float = field(default=0.2, metadata=SHARE)
    swapped_share: float = field(default=0.05, metadata=SHARE)
    gain_sd: float = field(default=0.3, metadata=NOT_NEGATIVE)  # of its logarithm
    offset_sd: float = field(default=0.2, metadata=NOT_NEGATIVE)
    temperature: float = field(default=0.1, metadata=POSITIVE)
    contrast_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)


METHOD = replace(
    static.METHOD,
    summary="Trained on two drifted views of each bin, whose features must agree",
    fit=Stage(f"{__name__}.train:fit", LfdaSettings, trains=True, seconds=2),
    adapt={"zero-shot": OnNewDay.KEEP, "unlabelled": RESCALE},
    search={"contrast_weight": (0.01, 0.1, 1), "dropped_share": (0.1, 0.2, 0.4)},
    from_description=True,
)
