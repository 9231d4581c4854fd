"""ADAN's networks. Tensors have the shape (seed, sample, width)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import elu_

from driftline.linear.wiener import WienerFilter
from driftline.methods.feed_forward import FeedForwardModel
from driftline.methods.interface import Array, Context, Part, Step
from driftline.nn import MLP, Generators

HIDDEN = (64, 32)


class Autoencoder(nn.Module):
    def __init__(self, channels: int, latents: int, rng: Generators) -> None:
        super().__init__()
        widths = [channels, *HIDDEN, latents]
        self.encoder = MLP(widths, rng, activation=elu_)
        self.decoder = MLP(widths[::-1], rng, activation=elu_)

    def forward(self, rates: Tensor) -> Tensor:
        """Their reconstruction."""
        return self.decoder(self.encoder(rates))


class Adan(nn.Module):
    """The source's encoder, behind the new day's generator once there is one."""

    def __init__(self, autoencoder: Autoencoder, generator: nn.Module | None = None) -> None:
        super().__init__()
        self.autoencoder, self.generator = autoencoder, generator or nn.Identity()

    def forward(self, rates: Tensor) -> Tensor:
        """The latents."""
        return self.autoencoder.encoder(self.generator(rates))


def identity_generator(channels: int, rng: Generators) -> MLP:
    """It starts by changing nothing. Rates are not negative, so its ELU passes them."""
    with rng.paused():
        generator = MLP([channels] * 3, rng, activation=elu_)
    for name, each in generator.state_dict().items():
        each.copy_(torch.eye(channels, device=rng.device)) if "weight" in name else each.zero_()
    return generator


@dataclass(frozen=True, kw_only=True)
class AdanModel(FeedForwardModel[Adan]):
    latents: int
    filter: WienerFilter  # on the latents
    is_aligned: bool = False

    def build(self, rng: Generators) -> Adan:
        generator = identity_generator(self.inputs.width, rng) if self.is_aligned else None
        return Adan(Autoencoder(self.inputs.width, self.latents, rng), generator)

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self.filter(super().decode(x, part, context), part)

    def decode_stream(self, context: Context) -> Step:
        latents, filtered = super().decode_stream(context), self.filter.stream()
        return lambda x: filtered(latents(x))

    def features(self, part: Part, context: Context) -> Array:
        return super().decode(self.inputs(part), part, context)
