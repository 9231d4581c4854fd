"""A plain torch network for each seed, since convolutions gain nothing from a seed axis."""

import pkgutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from driftline.methods.backbones import NetworkSettings
from driftline.methods.backbones.base import Backbone, EegNetwork, Shape
from driftline.methods.interface import Array, Context, Part
from driftline.nn import Generators, NetworkModel
from driftline.preprocessing.waveforms import Epocher, unit_rms

TRIALS_AT_ONCE = 128


@dataclass(frozen=True, kw_only=True)
class EegModel(NetworkModel[nn.ModuleList]):
    epocher: Epocher
    settings: NetworkSettings
    people: int  # in the source

    @property
    def shape(self) -> Shape:
        return Shape(**vars(self.epocher))

    def backbone(self) -> Backbone:
        return pkgutil.resolve_name(self.settings.definition)(self.shape)

    def build_one(self) -> EegNetwork:
        """One seed's network."""
        return self.backbone()

    def build(self, rng: Generators) -> nn.ModuleList:
        networks = nn.ModuleList()
        for seed in rng.seeds:
            reseed(seed, "weights")
            with torch.device("cpu"):  # A seed then starts alike on any device.
                networks.append(self.build_one())
        return networks.to(rng.device)

    def classify(self, part: Part, context: Context) -> Array:
        signal = torch.tensor(unit_rms(self.epocher.trials(part)), device=context.device)
        logits = torch.stack([in_chunks(network, signal) for network in self.network(context)])
        return logits.softmax(dim=2).cpu().numpy()

    def rests(self, rest: Part | None, device: str) -> Tensor:
        """Excerpts of a person's rest, as long as a trial."""
        return torch.tensor(unit_rms(self.epocher.rests(rest)), device=device)


def reseed(seed: int, purpose: str) -> None:
    """Torch's layers draw from its global generator."""
    torch.manual_seed(zlib.crc32(f"{seed} {purpose}".encode()))


@torch.no_grad()
def in_chunks(function: Callable[[Tensor], Tensor], signal: Tensor) -> Tensor:
    return torch.cat([function(some) for some in signal.split(TRIALS_AT_ONCE)])
