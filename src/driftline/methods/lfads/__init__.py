"""In the style of LFADS (Pandarinath et al. 2018, Nature Methods 15:805).

It has the read-in and the behaviour read-out that NoMAD adds, and is written from descriptions of
the papers. Their authors' code forbids derivative work, and was not read.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import RESCALED_KEPT_OR_REFITTED, Method, Stage
from driftline.settings import DROPOUT, NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import FILTER_WIDTH


@dataclass(frozen=True, kw_only=True)
class Objective(Settings):
    crops: int = field(default=64, metadata=SEQUENCES)  # in a batch
    hidden_share: float = field(default=0.3, metadata={"gt": 0, "lt": 1})  # coordinated dropout
    dropout: float = field(default=0.05, metadata=DROPOUT)
    kl_weight: float = field(default=0.1, metadata=NOT_NEGATIVE)  # 1 gives the ELBO
    l2_weight: float = field(default=0.01, metadata=NOT_NEGATIVE)
    behaviour_weight: float = field(default=0.3, metadata=NOT_NEGATIVE)


@dataclass(frozen=True, kw_only=True)
class LfadsSettings(Objective):
    window_ms: float = field(default=600.0, metadata={**FILTER_WIDTH, "rehearsal": 100})
    read_in: int = field(default=32, metadata={**WIDTH, "rehearsal": 4})
    width: int = field(default=48, metadata={**WIDTH, "rehearsal": 8})  # of each GRU
    latent_factors: int = field(default=20, metadata=WIDTH)
    inferred_inputs: int = field(default=4, metadata=WIDTH)
    steps: int = field(default=800, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=5e-3, metadata=POSITIVE)
    state_taps: int = field(default=4, metadata={"ge": 1, "le": 100})  # of the Wiener filter


@dataclass(frozen=True, kw_only=True)
class FewShotSettings(Objective):
    shot_steps: int = field(default=400, metadata={**STEPS, "rehearsal": 2})
    shot_rate: float = field(default=1e-2, metadata=POSITIVE)


FEW_SHOT = Stage(
    f"{__name__}.adapt:adapt", FewShotSettings, trains=True, seconds=10, any_channels=True
)

METHOD = Method(
    summary="A sequential autoencoder of the counts, and a Wiener filter on its generator's states",
    fit=Stage(f"{__name__}.train:fit", LfadsSettings, trains=True, seconds=15),
    adapt={**RESCALED_KEPT_OR_REFITTED, "few-shot": FEW_SHOT},
    regressor=f"{__name__}.model:LfadsModel",
    search={"kl_weight": (0.01, 0.1, 1), "behaviour_weight": (0.03, 0.3, 1)},
    from_description=True,
)
