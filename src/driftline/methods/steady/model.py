"""A linear read-in, an LSTM and a linear head. The seed axis runs over networks, then seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.steady import MOST_NETWORKS, SteadySettings
from driftline.methods.steady.step import stepper
from driftline.nn import LSTM, Generators, Linear, NetworkModel
from driftline.nn.inference import over_segments
from driftline.training.gaussians import add_jitter

BURST = 3.0  # A bin whose channels average more than this is an artefact.
COMPONENTS = 16  # of the state, whose distribution is matched


class SourceStatistics(nn.Module):
    """All that adaptation needs of the source days."""

    state_mean: Tensor
    whitening: Tensor  # onto the state's principal components
    tuning: Tensor  # each channel's regression on the decoded behaviour

    def __init__(self, channels: int, width: int, features: int, rng: Generators) -> None:
        super().__init__()
        self.register_buffer("state_mean", rng.zeros(1, width))
        self.register_buffer("whitening", rng.zeros(width, min(width, COMPONENTS)))
        self.register_buffer("tuning", rng.zeros(channels, features))


class Steady(nn.Module):
    def __init__(
        self, channels: int, outputs: Sequence[int], settings: SteadySettings, rng: Generators
    ) -> None:
        """`outputs` has each target's number."""
        super().__init__()
        self.settings, self.rng = settings, rng
        self.lstm = LSTM(settings.read_in, settings.width, rng)
        self.head = Linear(settings.width, sum(outputs), rng)
        self.read_in = Linear(channels, settings.read_in, rng)
        self.source = SourceStatistics(channels, settings.width, sum(outputs) + len(outputs), rng)

    def forward(self, x: Tensor) -> Tensor:
        """From (seed, crop, bin, channel) to (seed, crop, bin, output), from a zero state."""
        return self.head(self.features(x))

    def features(self, x: Tensor) -> Tensor:
        """The LSTM's hidden states. In training mode, the read-in drifts."""
        return self.lstm(self.drifted_read_in(x) if self.training else self.read_in(x))[0]

    def advance(self, x: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """`forward`, going on from an earlier call's state."""
        hidden, state = self.lstm(self.read_in(x), state)
        return self.head(hidden), state

    def drifted_read_in(self, x: Tensor) -> Tensor:
        """As if each crop had lost some channels, and a random mix of all were added to each.

        Through the read-in W, such a mix is noise on W whose rows have the covariance
        WᵀW / channels. So the cost grows with the channels, and not with their square.
        """
        weight, crops = self.read_in.weight, x.shape[1]
        channels, width = weight.shape[1:]
        spread = torch.linalg.cholesky_ex(add_jitter(weight.mT @ weight / channels, 1e-6)).L
        mixed = (self.rng.normal(crops * channels, width) @ spread.mT).unflatten(1, (crops, -1))
        kept = self.rng.dropout_mask(self.settings.lost_share, crops, channels, 1)
        drifted = (weight[:, None] + self.settings.mixing * mixed) * kept
        return x @ drifted + self.read_in.bias[:, None]


@dataclass(frozen=True, kw_only=True)
class SteadyModel(Regressor, NetworkModel[Steady]):
    """Decodes with the mean of each seed's networks."""

    settings: SteadySettings
    crop: int  # bins

    def build(self, rng: Generators) -> Steady:
        return Steady(self.inputs.width, self.labels.widths, self.settings, rng)

    def generators(self, context: Context, purpose: str) -> Generators:
        networks = range(self.settings.networks)
        seeds = [MOST_NETWORKS * seed + each for each in networks for seed in context.seeds]
        return Generators(seeds, context.device, purpose)

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        rng = self.generators(context, "")
        return self._mean(over_segments(self.load(rng).advance, self._for_networks(x), part, rng))

    def decode_stream(self, context: Context) -> Step:
        advance = stepper(self.weights)
        return lambda x: self._mean(advance(self._for_networks(x[..., None, :])))[:, 0]

    def _for_networks(self, x: Array) -> Array:
        """Behind a Cycle-GAN, each seed has its own inputs."""
        x = without_bursts(x)
        return x if x.ndim == 2 else np.tile(x, (self.settings.networks, 1, 1))

    def _mean(self, outputs: Array) -> Array:
        networks = self.settings.networks
        return outputs.reshape(networks, -1, *outputs.shape[1:]).sum(axis=0) / networks


def without_bursts(x: Array) -> Array:
    return x * (x.mean(axis=-1, keepdims=True) < BURST)
