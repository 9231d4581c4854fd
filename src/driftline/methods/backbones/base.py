"""What the backbones share. Activations are (trial, map, time)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.errors import DeclinedError
from driftline.nn.generators import ALL_BITS, dropout_factors
from driftline.preprocessing.waveforms import Epocher


class Shape(Epocher):
    """The size of a trial, from which the layers take theirs."""

    def samples(self, published: int, at_hz: float = 250) -> int:
        """A first layer's size, over the same time at our rate."""
        return max(round(published * self.rate_hz / at_hz), 1)

    def after(self, *layers: nn.Module) -> torch.Size:
        """The (map, time) that they give."""
        try:
            with torch.no_grad():
                trial = torch.zeros(1, len(self.channels), self.length)
                return nn.Sequential(*layers).eval()(trial).shape[1:]
        except RuntimeError as error:
            raise DeclinedError(
                f"a window of {self.length / self.rate_hz:.3g} s is too short for its layers"
            ) from error


class Trials(NamedTuple):
    signal: Tensor  # (trial, channel, sample)
    classes: Tensor
    people: Tensor  # each one's place among the source people

    def only(self, rows: Tensor | slice) -> "Trials":
        return Trials(*(each[rows] for each in self))


class Rests:
    """Every source person's excerpts of rest."""

    def __init__(self, by_person: Sequence[Tensor]) -> None:
        self._signal, counts = torch.cat([*by_person]), [len(each) for each in by_person]
        self.by_person = self._signal.split(counts)
        self._counts = torch.tensor(counts, device=self._signal.device)

    def draw(self, people: Tensor) -> Tensor:
        """A random excerpt of each."""
        picks = torch.randint_like(people, 2**62) % self._counts[people]
        return self._signal[(self._counts.cumsum(dim=0) - self._counts)[people] + picks]


class EegNetwork(nn.Module):
    """Its `forward` takes (trial, channel, sample) to logits (trial, class)."""

    rests: Rests  # while it trains, if its method reads rest

    def loss(self, batch: Trials) -> Tensor:
        return functional.cross_entropy(self.source_logits(batch), batch.classes)

    def source_logits(self, batch: Trials) -> Tensor:
        return self(batch.signal)

    def after_epoch(self) -> None:
        """Called in evaluation mode, before validating."""


class Backbone(EegNetwork):
    """BCM works between `body` and `head`, and ResTL between `stem` and `body`."""

    stem: nn.Module
    body: nn.Module
    head: nn.Module
    subject_kernel = 3  # of ResTL's subject branch

    def forward(self, signal: Tensor) -> Tensor:
        return self.head(self.body(self.stem(signal)))


class TemporalSpatial(nn.Module):
    """Filters over time, then over their outputs and the channels, applied as their product.

    It is the same function of the same weights, without a map for each filter and channel.
    """

    def __init__(self, channels: int, maps: int, kernel: int) -> None:
        super().__init__()
        self.temporal = nn.Conv1d(1, maps, kernel).weight
        self.spatial = nn.Conv1d(maps, maps, channels).weight

    def kernel(self) -> Tensor:
        return torch.einsum("mfc,fk->mck", self.spatial, self.temporal[:, 0])

    def forward(self, signal: Tensor) -> Tensor:
        return functional.conv1d(signal, self.kernel())


class Splitter(nn.Module):
    """Doubles the maps, and gives each half."""

    def __init__(self, maps: int) -> None:
        super().__init__()
        convolution = nn.Conv1d(maps, 2 * maps, 3, padding=1, bias=False)
        self.layers = nn.Sequential(convolution, nn.BatchNorm1d(2 * maps), nn.ELU(), Dropout(0.5))

    def forward(self, maps: Tensor) -> tuple[Tensor, ...]:
        return self.layers(maps).chunk(2, dim=1)


class Dropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        words = x.new_empty(-(-x.numel() // 8), dtype=torch.int64).random_(*ALL_BITS)
        return x * dropout_factors(words, x.numel(), self.p).view(x.shape)


class Depthwise(nn.Module):
    def __init__(self, maps: int, kernel: int) -> None:
        super().__init__()
        self.weight = nn.Conv1d(1, maps, kernel).weight

    def forward(self, maps: Tensor) -> Tensor:
        return depthwise(maps, self.weight)


def depthwise(maps: Tensor, kernels: Tensor) -> Tensor:
    """Padded by half a kernel. As an image one column wide, a CPU does it four times as fast."""
    padding = kernels.shape[2] // 2, 0
    image = functional.conv2d(
        maps[..., None], kernels[..., None], None, 1, padding, 1, len(kernels)
    )
    return image.squeeze(3)


def depthwise_block(maps: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        Depthwise(maps, kernel), nn.BatchNorm1d(maps), nn.ELU(), nn.AvgPool1d(8), nn.Dropout1d(0.25)
    )


def linear_head(size: torch.Size, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Flatten(), nn.Linear(size.numel(), outputs))
