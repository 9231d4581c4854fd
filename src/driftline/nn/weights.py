"""A network's `state_dict` as part of a stored model."""

from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import torch
from torch import nn

from driftline.bundle import Array
from driftline.context import Context
from driftline.nn.generators import Generators

Network = TypeVar("Network", bound=nn.Module, covariant=True)


@dataclass(frozen=True, kw_only=True)
class NetworkModel(Generic[Network]):
    """A model with a network. Its other fields say how to build that, and `weights` fill it."""

    weights: dict[str, Array] = field(default_factory=dict)

    def build(self, rng: Generators) -> Network:
        """The network, freshly initialised."""
        raise NotImplementedError

    def load(self, rng: Generators) -> Network:
        """The trained network, frozen and in evaluation mode."""
        with rng.paused():
            network = self.build(rng)
        state = {name: torch.tensor(each, device=rng.device) for name, each in self.weights.items()}
        network.load_state_dict(state, assign=True)
        return network.requires_grad_(False).eval()

    def generators(self, context: Context, purpose: str) -> Generators:
        return Generators(context.seeds, context.device, purpose)

    def network(self, context: Context) -> Network:
        """`load`, where nothing more will be drawn."""
        return self.load(self.generators(context, ""))

    def with_weights(self, network: nn.Module) -> Self:
        """A copy that holds the network's state as it is now."""
        state = network.state_dict().items()
        return replace(self, weights={name: each.cpu().numpy().copy() for name, each in state})
