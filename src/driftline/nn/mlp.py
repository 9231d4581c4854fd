"""The multilayer perceptron of the UnSPC paper and of its baselines."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from driftline.nn.generators import Generators
from driftline.nn.layers import Dropout, Linear


class MLP(nn.Module):
    """Hidden layers with dropout (the feature extractor f), then a linear head (h)."""

    def __init__(
        self,
        widths: Sequence[int],
        rng: Generators,
        dropout: float = 0.0,
        activation: Callable[[Tensor], Tensor] = torch.relu_,
    ) -> None:
        super().__init__()
        layers = [Linear(a, b, rng, zero_bias=True) for a, b in pairwise(widths)]
        for layer in layers:
            layer.reset_bias(rng)
        self.hidden, self.head = nn.ModuleList(layers[:-1]), layers[-1]
        self.dropout, self.activation = Dropout(dropout, rng, inplace=True), activation

    def features(self, x: Tensor) -> Tensor:
        """f(x): from (seed, sample, inputs) to the last hidden layer."""
        for layer in self.hidden:
            # Dropout commutes with ReLU, and in this order both can work in place.
            x = self.activation(self.dropout(layer(x)))
        return x

    def forward(self, x: Tensor) -> Tensor:
        """h(f(x)): to (seed, sample, outputs)."""
        return self.head(self.features(x))
