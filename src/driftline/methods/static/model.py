"""The UnSPC paper's network, which its baselines share."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftline.methods.feed_forward import FeedForwardModel
from driftline.methods.interface import Array, Context, Part
from driftline.nn import MLP, Generators
from driftline.nn.inference import bin_by_bin
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.settings.training import MlpSettings


@dataclass(frozen=True, kw_only=True)
class MlpModel(FeedForwardModel[MLP]):
    hidden: tuple[int, ...]
    dropout: float

    @classmethod
    def untrained(cls, source: Sequence[Part], settings: MlpSettings) -> "MlpModel":
        inputs = Preprocessor(smoothing=settings.smoothing).fit(source)
        labels = LabelScaler.fit(source)
        return cls(inputs=inputs, labels=labels, hidden=settings.hidden, dropout=settings.dropout)

    def build(self, rng: Generators) -> MLP:
        return MLP([self.inputs.width, *self.hidden, self.labels.width], rng, self.dropout)

    def features(self, part: Part, context: Context) -> Array:
        return bin_by_bin(self.network(context).features, self.inputs(part), context)
