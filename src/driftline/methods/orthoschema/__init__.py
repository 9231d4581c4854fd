"""OrthoSchema (Tian et al., arXiv 2508.08681): the multi-task network, with its three additions.

Those are the orthogonality loss, the recording-identity head and selective transfer. A new day's
spatial filter is always trained, as its units may be others; the paper does not say.
"""

from dataclasses import dataclass, field, replace

from driftline.methods import multitask
from driftline.settings import NOT_NEGATIVE


@dataclass(frozen=True, kw_only=True)
class OrthoSettings(multitask.NetworkSettings):
    orthogonality_weight: float = field(default=0.005, metadata=NOT_NEGATIVE)
    identity_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class SelectiveSettings(multitask.TransferSettings):
    selective: bool = True


METHOD = replace(
    multitask.METHOD,
    summary="The multi-task network with orthogonal features, of which a stable few are fine-tuned",
    fit=replace(multitask.FIT, settings=OrthoSettings),
    adapt={
        **multitask.METHOD.adapt,
        "few-shot": replace(multitask.TRANSFER, settings=SelectiveSettings),
    },
)
