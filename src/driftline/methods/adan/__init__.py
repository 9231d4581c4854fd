"""The Adversarial Domain Adaptation Network (Farshchian et al., ICLR 2019).

The sizes are those of the notebook of Ma et al. 2023. It runs a fixed number of epochs, and its
generator and discriminator step together, from one pass.
"""

from dataclasses import dataclass, field

from driftline.methods.interface import Method, Stage
from driftline.settings import NOT_NEGATIVE, POSITIVE, Settings
from driftline.settings.limits import BATCH, EPOCHS, WIDTH
from driftline.settings.preprocessing import FilterSettings


@dataclass(frozen=True, kw_only=True)
class AutoencoderSettings(FilterSettings):
    latents: int = field(default=10, metadata=WIDTH)
    epochs: int = field(default=200, metadata={**EPOCHS, "rehearsal": 2})
    batch: int = field(default=64, metadata=BATCH)
    learning_rate: float = field(default=1e-3, metadata=POSITIVE)
    mean_input: float = field(default=10.0, metadata=POSITIVE)  # as if in Hz


@dataclass(frozen=True, kw_only=True)
class AlignerSettings(Settings):
    adapt_epochs: int = field(default=200, metadata={**EPOCHS, "rehearsal": 1})
    adapt_batch: int = field(default=8, metadata=BATCH)
    generator_rate: float = field(default=1e-4, metadata=POSITIVE)
    discriminator_rate: float = field(default=5e-5, metadata=POSITIVE)
    input_noise: float = field(default=1.0, metadata=NOT_NEGATIVE)  # SD, before the discriminator


ALIGN = Stage(
    f"{__name__}.adapt:adapt",
    AlignerSettings,
    trains=True,
    seconds=20,
    stacks=(),
    needs_source=True,
)

METHOD = Method(
    summary="Aligns the new day until the source's autoencoder reconstructs it as well as its own",
    fit=Stage(f"{__name__}.train:fit", AutoencoderSettings, trains=True, seconds=6),
    adapt={"unlabelled": ALIGN},
    regressor=f"{__name__}.model:AdanModel",
    search={"latents": (10, 20), "adapt_epochs": (20, 200), "generator_rate": (3e-5, 1e-4, 3e-4)},
)
