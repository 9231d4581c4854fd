"""A network unlike any method's, to show that the shared machinery takes any module."""

from dataclasses import dataclass

from torch import nn

from driftline.nn import Dropout, GRUCell, LayerNorm, Linear, NetworkModel


class Centring(nn.Module):
    """A recurrent cell behind a buffer that tracks the inputs' mean, as batch norm's does."""

    def __init__(self, width, rng):
        super().__init__()
        self.register_buffer("mean", rng.zeros(1, 3))
        self.start = rng.parameter(1, width, fan_in=width)
        self.cell, self.norm = GRUCell(3, width, rng), LayerNorm(width, rng)
        self.dropout, self.head = Dropout(0.25, rng), Linear(width, 2, rng)

    def forward(self, x):
        """From (seed, sample, 3) to (seed, sample, 2)."""
        if self.training:
            self.mean.lerp_(x.mean(dim=1, keepdim=True), 0.5)
        state = self.cell(x - self.mean, self.start.expand(-1, x.shape[1], -1))
        return self.head(self.dropout(self.norm(state)))


@dataclass(frozen=True, kw_only=True)
class CentringModel(NetworkModel[Centring]):
    width: int = 4

    def build(self, rng):
        return Centring(self.width, rng)
