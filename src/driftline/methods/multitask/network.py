"""Eq. 1 to 3, and the heads. Activations are (member, trial, bin, width).

`inside` is (member, trial, bin, 1), and zero in the padding. No output depends on the padding.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from driftline.bundle import Bundle
from driftline.methods.multitask import NetworkSettings
from driftline.training.layers import Layers
from driftline.training.lstm import add_lstm, hidden_states
from driftline.training.streams import Streams

HEAD_WIDTH = 64
KERNEL = 5  # bins; layer k of the CNN spreads them 2^k apart
WAYS = ("forward", "backward")
IDENTITY = "identity"
EPSILON = 1e-5


def initial(
    settings: NetworkSettings, filters: int, units: int, heads: Mapping[str, int], streams: Streams
) -> Layers:
    layers, width = Layers(), settings.width
    layers["filter"] = streams.weights(units, filters, units, settings.maps)
    layers.add_norm("filter_norm", settings.maps, streams)
    for level in range(settings.depth):
        inputs, name, half = width if level else settings.maps, f"block{level}", width // 2
        if settings.backbone == "rnn":
            for way in WAYS:
                add_lstm(layers, f"{name}.{way}", inputs, half, streams)
        else:
            taps = KERNEL if settings.backbone == "cnn" else 1
            layers.add_linear(f"{name}.mix", taps * inputs, width, streams)
        layers.add_norm(f"{name}.norm", width, streams)
    for name, outputs in heads.items():
        add_head(layers, name, width, outputs, streams)
    return layers


def add_head(layers: Layers, name: str, width: int, outputs: int, streams: Streams) -> None:
    layers.add_mlp(name, [width, HEAD_WIDTH, outputs], streams)


@dataclass(frozen=True)
class Network:
    layers: Layers
    backbone: str
    depth: int

    @classmethod
    def of(cls, model: Bundle, device: str) -> "Network":
        return cls(Layers.from_bundle(model, device), model.info["backbone"], model.info["depth"])

    @property
    def last_block(self) -> str:
        return f"block{self.depth - 1}"

    def features(
        self, x: Tensor, inside: Tensor, filters: Tensor, moments: Layers | None = None
    ) -> Tensor:
        """`filters` (member, trial) picks each trial's. Zero in the padding.

        Given `moments`, batch norm uses the batch's own, and puts them there.
        """
        own = self.layers["filter"]
        picks = filters[..., None] == torch.arange(own.shape[1], device=x.device)
        # A product, as the gradient of an indexed read is not repeatable on a GPU.
        x = x @ (picks.float() @ own.flatten(2)).unflatten(2, own.shape[2:])
        x = self._normed("filter_norm", x, inside, moments)
        block = {"rnn": self._both_ways, "cnn": self._convolved, "mlp": self._mixed}[self.backbone]
        for level in range(self.depth):
            x = self._normed(f"block{level}.norm", block(level, x, inside), inside, moments)
        return x * inside

    def _normed(self, name: str, x: Tensor, inside: Tensor, moments: Layers | None) -> Tensor:
        rows, layers = x.flatten(1, 2), self.layers
        if moments is None:
            mean, variance = layers[f"moments.{name}"].chunk(2, dim=1)
        else:
            shares = functional.normalize(inside.flatten(1, 2).mT, p=1, dim=2)
            mean = shares @ rows
            variance = (shares @ rows.square() - mean.square()).clamp_min(0)
            moments[f"moments.{name}"] = torch.cat([mean, variance], dim=1).detach()
        gain = layers[f"{name}.weight"] * (variance + EPSILON).rsqrt()
        rows = torch.addcmul(layers[f"{name}.bias"] - mean * gain, rows, gain)
        return functional.elu(rows).view_as(x)

    def _both_ways(self, level: int, x: Tensor, inside: Tensor) -> Tensor:
        """Each trial is turned round within its own length, so its padding is read last."""
        early = hidden_states(self.layers, x, name=f"block{level}.forward")[0]
        late = hidden_states(self.layers, _turned(x, inside), name=f"block{level}.backward")[0]
        return torch.cat([early, _turned(late, inside)], dim=3)

    def _convolved(self, level: int, x: Tensor, inside: Tensor) -> Tensor:
        apart, bins = 2**level, x.shape[2]
        padded = functional.pad(x * inside, (0, 0, *[apart * (KERNEL // 2)] * 2))
        taps = [padded[:, :, tap * apart :][:, :, :bins] for tap in range(KERNEL)]
        return self._mixed(level, torch.cat(taps, dim=3), inside)

    def _mixed(self, level: int, x: Tensor, inside: Tensor) -> Tensor:
        return self.layers.linear(f"block{level}.mix", x)


def without_some_units(x: Tensor, share: float, streams: Streams) -> Tensor:
    """Each trial loses its own units, for all of its bins."""
    return x * streams.dropout(share, x.shape[1], 1, x.shape[3]) if share else x


def _turned(x: Tensor, inside: Tensor) -> Tensor:
    lengths = inside.sum(dim=2).long().flatten(0, 1)
    places = torch.arange(x.shape[2], device=x.device)
    firsts = x.shape[2] * torch.arange(len(lengths), device=x.device)[:, None]
    order = firsts + torch.where(places < lengths, lengths - 1 - places, places)
    return x.flatten(0, 2).index_select(0, order.flatten()).view_as(x)
