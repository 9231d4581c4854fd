"""One LSTM layer and a linear read-out."""

from dataclasses import dataclass

from torch import Tensor, nn

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.rnn import RnnSettings
from driftline.nn import LSTM, Dropout, Generators, Linear, NetworkModel
from driftline.nn.inference import carrying_state, over_segments


class Rnn(nn.Module):
    def __init__(self, channels: int, width: int, outputs: int, dropout: float, rng: Generators):
        super().__init__()
        self.dropout = Dropout(dropout, rng)
        self.lstm, self.head = LSTM(channels, width, rng), Linear(width, outputs, rng)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From (seed, crop, bin, channel) to (seed, crop, bin, output), and the last state."""
        hidden, state = self.lstm(self.dropout(x), state)
        return self.head(hidden), state


@dataclass(frozen=True, kw_only=True)
class RnnModel(Regressor, NetworkModel[Rnn]):
    settings: RnnSettings

    def build(self, rng: Generators) -> Rnn:
        widths = self.inputs.width, self.settings.width, self.labels.width
        return Rnn(*widths, self.settings.input_dropout, rng)

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        rng = self.generators(context, "")
        return over_segments(self.load(rng), x, part, rng)

    def decode_stream(self, context: Context) -> Step:
        rng = self.generators(context, "")
        advance = carrying_state(self.load(rng), rng)
        return lambda x: advance(x[None])[:, 0]
