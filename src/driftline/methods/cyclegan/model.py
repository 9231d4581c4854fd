"""Cycle-GAN's networks, and a decoder behind its generator. Tensors are (seed, sample, channel)."""

from collections.abc import Sequence
from dataclasses import dataclass

from torch import Tensor

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.wiener.model import WienerModel
from driftline.nn import MLP, Generators, NetworkModel
from driftline.nn.inference import bin_by_bin
from driftline.preprocessing import Preprocessor
from driftline.preprocessing.channels import columns_of, take_columns


class Generator(MLP):
    """Makes one day's rates from the other's."""

    def __init__(self, inputs: int, outputs: int, dropout: float, rng: Generators) -> None:
        super().__init__([inputs, outputs, outputs, outputs], rng, dropout)

    def forward(self, rates: Tensor) -> Tensor:
        return super().forward(rates).relu_()


class Discriminator(MLP):
    """Scores a day's own rates as 1, and generated ones as 0."""

    def __init__(self, channels: int, dropout: float, rng: Generators) -> None:
        super().__init__([channels, channels, channels, 1], rng, dropout)


@dataclass(frozen=True, kw_only=True)
class Aligner(NetworkModel[Generator]):
    """The generator from the new day to the source, with each one's rates."""

    new_day: Preprocessor
    source: Preprocessor
    dropout: float = 0.0

    def build(self, rng: Generators) -> Generator:
        return Generator(self.new_day.width, self.source.width, self.dropout, rng)


@dataclass(frozen=True, kw_only=True)
class BehindGenerator(Regressor):
    """Gives any regressor the new day's signal as if it were the source's."""

    aligner: Aligner | None = None  # A source day needs none.

    def preprocess(self, part: Part, context: Context) -> Array:
        if not self.aligner:
            return self.inputs(part)
        return self._translator(self.aligner, context)(self.aligner.new_day(part))

    def preprocess_stream(self, channels: Sequence[str], bin_s: float, context: Context) -> Step:
        if not self.aligner:
            return self.inputs.stream(channels, bin_s)
        rates = self.aligner.new_day.stream(channels, bin_s)
        translated = self._translator(self.aligner, context)
        return lambda counts: translated(rates(counts)[None])[:, 0]

    def _translator(self, aligner: Aligner, context: Context) -> Step:
        """From the new day's rates (time, channel) to the model's inputs (seed, time, channel)."""
        generator = aligner.network(context)
        columns = columns_of(self.inputs.channels, aligner.source.channels)

        def translated(rates: Array) -> Array:
            signal = aligner.source.scaler.inverse_transform(bin_by_bin(generator, rates, context))
            return self.inputs.scaler.transform(take_columns(signal, columns))

        return translated


@dataclass(frozen=True, kw_only=True)
class CycleGanModel(BehindGenerator, WienerModel):
    """The source's Wiener filter, behind the generator."""
