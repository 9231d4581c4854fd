"""Eq. 17 to 20. A branch's currents are normalised, so that its neurons fire from the start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from driftline.methods.dactm import network as analog
from driftline.training.layers import Layers
from driftline.training.streams import Streams

TIMESTEPS, LEAK, THRESHOLD = 2, 0.9, 1.0
KERNEL = 3
PROJECTIONS = ("keys_values", "query", "out")
BRANCHES = ("stem", *PROJECTIONS)


def add_branches(layers: Layers, channels: int, streams: Streams) -> None:
    width = layers["tokens.bias"].shape[2]
    layers.add_convolution("spiking.stem.first", channels, width, KERNEL, streams)
    layers.add_norm("spiking.stem.first_norm", width, streams)
    layers.add_convolution("spiking.stem.in", width, width, KERNEL, streams)
    for name in PROJECTIONS:
        layers.add_linear(f"spiking.{name}.in", layers[f"{name}.weight"].shape[1], width, streams)
    for name in BRANCHES:
        outputs = layers[f"{name}.weight"].shape[2] if name in PROJECTIONS else width
        layers.add_norm(f"spiking.{name}.norm", width, streams)
        layers.add_linear(f"spiking.{name}.out", width, outputs, streams)
        layers.add_gate(f"spiking.{name}.gate", streams)


def fire(currents: Sequence[Tensor]) -> list[Tensor]:
    """Leaky integrate-and-fire neurons, reset by subtraction. A spike train for each timestep."""
    potential, spikes = currents[0], [_spike(currents[0])]
    for current in currents[1:]:
        potential = LEAK * potential + current - THRESHOLD * spikes[-1].detach()
        spikes.append(_spike(potential))
    return spikes


def _spike(potential: Tensor) -> Tensor:
    """A step, with the gradient of an arctangent."""
    smooth = (math.pi * (potential - THRESHOLD)).atan() / math.pi
    return (potential > THRESHOLD) + (smooth - smooth.detach())


@dataclass(frozen=True)
class Network(analog.Network):
    # If given, each branch's rates are appended under its name.
    rates: dict[str, list[Tensor]] | None = field(default=None, kw_only=True)

    def tokens(self, x: Tensor, inside: Tensor) -> Tensor:
        layers = self.layers
        first = layers.norm("spiking.stem.first_norm", layers.convolved("spiking.stem.first", x))
        spikes = fire([first] * TIMESTEPS)
        currents = [layers.convolved("spiking.stem.in", each * inside) for each in spikes]
        branch = self._read("stem", [layers.norm("spiking.stem.norm", each) for each in currents])
        return super().tokens(x, inside) + branch * inside

    def projected(self, name: str, x: Tensor) -> Tensor:
        current = self.layers.linear(f"spiking.{name}.in", x)
        currents = [self.layers.norm(f"spiking.{name}.norm", current)] * TIMESTEPS
        return super().projected(name, x) + self._read(name, currents)

    def _read(self, name: str, currents: Sequence[Tensor]) -> Tensor:
        rates = torch.stack(fire(currents)).mean(dim=0)
        if self.rates is not None:
            self.rates.setdefault(name, []).append(rates)
        read = self.layers.linear(f"spiking.{name}.out", rates)
        return self.layers.gated(f"spiking.{name}.gate", read)
