"""NDT2 (Ye et al., NeurIPS 2023): a causal transformer over patches of channels.

FALCON's "NDT2 Multi" trains once on every day's labelled data. Here the source days' model is
fine-tuned for each new day, on that day's labels together with the source's.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, Stage
from driftline.settings import DROPOUT, POSITIVE, SHARE, Settings
from driftline.settings.limits import DEPTH, SEQUENCES, STEPS, WIDTH
from driftline.settings.preprocessing import FILTER_WIDTH


@dataclass(frozen=True, kw_only=True)
class Training(Settings):
    crops: int = field(default=32, metadata=SEQUENCES)  # in a batch
    hidden_share: float = field(default=0.25, metadata=SHARE)  # of the tokens
    dropout: float = field(default=0.1, metadata=DROPOUT)


@dataclass(frozen=True, kw_only=True)
class Ndt2Settings(Training):
    window_ms: float = field(default=1000.0, metadata={**FILTER_WIDTH, "rehearsal": 200})
    patch: int = field(default=32, metadata=WIDTH)  # channels in a token
    width: int = field(default=48, metadata={**WIDTH, "rehearsal": 8})
    heads: int = field(default=4, metadata={**WIDTH, "rehearsal": 2})
    encoder_layers: int = field(default=2, metadata={**DEPTH, "rehearsal": 1})
    decoder_layers: int = field(default=1, metadata={**DEPTH, "rehearsal": 1})
    steps: int = field(default=800, metadata={**STEPS, "rehearsal": 2})
    peak_rate: float = field(default=3e-3, metadata=POSITIVE)

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("`width` must be a multiple of `heads`")


@dataclass(frozen=True, kw_only=True)
class TuningSettings(Training):
    adapt_steps: int = field(default=200, metadata={**STEPS, "rehearsal": 2})
    adapt_rate: float = field(default=2e-3, metadata=POSITIVE)


TUNE = Stage(f"{__name__}.train:adapt", TuningSettings, trains=True, seconds=8, needs_source=True)

METHOD = Method(
    summary="A transformer over patches of channels, fine-tuned on the new day's labels",
    fit=Stage(f"{__name__}.train:fit", Ndt2Settings, trains=True, seconds=30),
    adapt={"few-shot": TUNE, "oracle": TUNE},
    regressor=f"{__name__}.model:Ndt2Model",
    search={"peak_rate": (1e-3, 3e-3), "adapt_rate": (5e-4, 2e-3), "adapt_steps": (100, 400)},
)
