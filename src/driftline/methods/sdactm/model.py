"""Eq. 17 to 20. A branch's currents are normalised, so that its neurons fire from the start."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from driftline.methods.dactm.model import DactmModel
from driftline.methods.trial_classifier import across_channels
from driftline.nn import Conv1d, Generators, LayerNorm, Linear, TanhGate

TIMESTEPS, LEAK, THRESHOLD = 2, 0.9, 1.0
KERNEL = 3
PROJECTIONS = ("keys_values", "query", "out")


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


class SpikingReadOut(nn.Module):
    """From each timestep's currents to a gated linear function of the firing rates."""

    def __init__(self, width: int, outputs: int, rng: Generators) -> None:
        super().__init__()
        self.linear, self.gate = Linear(width, outputs, rng), TanhGate(rng)

    def forward(self, currents: Sequence[Tensor]) -> Tensor:
        return self.gate(self.linear(torch.stack(fire(currents)).mean(dim=0)))


class SpikingStem(nn.Module):
    def __init__(self, channels: int, width: int, rng: Generators) -> None:
        super().__init__()
        self.first = nn.Sequential(Conv1d(channels, width, KERNEL, rng), LayerNorm(width, rng))
        self.second = nn.Sequential(Conv1d(width, width, KERNEL, rng), LayerNorm(width, rng))
        self.read_out = SpikingReadOut(width, width, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """From (seed, trial, bin, channel) to tokens (…, width), by Eq. 17."""
        spikes = fire([self.first(x)] * TIMESTEPS)
        return self.read_out([self.second(each * mask) for each in spikes]) * mask


class SpikingProjection(nn.Module):
    """Eq. 18 to 20: a linear layer with a spiking branch beside it."""

    def __init__(self, analog: Linear, width: int, rng: Generators) -> None:
        super().__init__()
        self.analog = analog
        self.current = nn.Sequential(Linear(analog.inputs, width, rng), LayerNorm(width, rng))
        self.read_out = SpikingReadOut(width, analog.outputs, rng)

    def forward(self, x: Tensor) -> Tensor:
        return self.analog(x) + self.read_out([self.current(x)] * TIMESTEPS)


class SpikingDactm(nn.Module):
    def __init__(self, analog: Any, channels: int, rng: Generators) -> None:
        """Takes over a `Dactm`, and gives its stem and three projections their branches."""
        super().__init__()
        self.analog, machine, width = analog, analog.machine, analog.settings.width
        self.stem = SpikingStem(channels, width, rng)
        for name in PROJECTIONS:
            machine.add_module(name, SpikingProjection(getattr(machine, name), width, rng))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """As `Dactm`."""
        return self.analog(x, mask, self.stem(across_channels(x, mask), mask))

    @property
    def read_outs(self) -> dict[str, SpikingReadOut]:
        branches = {name: getattr(self.analog.machine, name) for name in PROJECTIONS}
        return {name: each.read_out for name, each in ({"stem": self.stem} | branches).items()}


@dataclass(frozen=True, kw_only=True)
class SpikingModel(DactmModel):
    def build(self, rng: Generators) -> SpikingDactm:
        return SpikingDactm(super().build(rng), self.inputs.width, rng)
