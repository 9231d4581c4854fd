"""A stack of multilayer perceptrons, one for each seed, computed in batched products.

Tensors have the shape (member, sample, width). Members share no weight and no statistic, so
the gradient of their summed losses trains each as if it were alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.streams import Streams

BINS_AT_ONCE = 4096


@dataclass(frozen=True)
class Mlp:
    """Hidden layers with ReLU and dropout (the feature extractor f), then a linear head (h)."""

    weights: list[Tensor]  # each (member, in, out)
    biases: list[Tensor]  # each (member, 1, out)
    dropout: float
    elu: bool = False  # in place of ReLU; without dropout

    @classmethod
    def initial(
        cls, widths: Sequence[int], dropout: float, streams: Streams, elu: bool = False
    ) -> "Mlp":
        layers = list(pairwise(widths))
        weights = [streams.weights(a, a, b) for a, b in layers]
        biases = [streams.weights(a, 1, b) for a, b in layers]
        return cls(weights, biases, dropout, elu)

    @property
    def parameters(self) -> list[Tensor]:
        return self.weights + self.biases

    def features(self, inputs: Tensor, noise: Streams | None = None) -> Tensor:
        """f(x), with dropout if there is a source of `noise`."""
        hidden = inputs
        for weight, bias in zip(self.weights[:-1], self.biases[:-1], strict=True):
            hidden = torch.baddbmm(bias, hidden, weight)
            if noise is not None:  # The factors are not negative, so they commute with ReLU.
                hidden = hidden.mul_(noise.dropout(self.dropout, *hidden.shape[1:]))
            hidden = torch.nn.functional.elu_(hidden) if self.elu else hidden.relu_()
        return hidden

    def head(self, features: Tensor) -> Tensor:
        return torch.baddbmm(self.biases[-1], features, self.weights[-1])

    def __call__(self, inputs: Tensor, noise: Streams | None = None) -> Tensor:
        return self.head(self.features(inputs, noise))

    def copy(self) -> "Mlp":
        return Mlp(
            [weight.detach().clone() for weight in self.weights],
            [bias.detach().clone() for bias in self.biases],
            self.dropout,
            self.elu,
        )

    def to_bundle(self, prefix: str = "") -> Bundle:
        arrays = {
            f"{prefix}{kind}_{layer}": tensor.detach().cpu().numpy()
            for kind, tensors in (("weight", self.weights), ("bias", self.biases))
            for layer, tensor in enumerate(tensors)
        }
        info = {"layers": len(self.weights), "dropout": self.dropout, "elu": self.elu}
        return Bundle(arrays, {prefix + key: value for key, value in info.items()})

    @classmethod
    def from_bundle(cls, model: Bundle, device: str, prefix: str = "") -> "Mlp":
        weights, biases = (
            [
                torch.tensor(model.arrays[f"{prefix}{kind}_{layer}"], device=device)
                for layer in range(model.info[f"{prefix}layers"])
            ]
            for kind in ("weight", "bias")
        )
        return cls(weights, biases, model.info[f"{prefix}dropout"], model.info[f"{prefix}elu"])


def predict(model: Bundle, part: Part, context: Context) -> Array:
    network = Mlp.from_bundle(model, context.device)
    return frontend.in_target_unit(model, in_chunks(network, frontend.inputs(model, part), context))


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    network, scaled = (
        Mlp.from_bundle(model, context.device),
        frontend.input_stream(model, channels, bin_s),
    )
    return lambda counts: frontend.in_target_unit(model, one_bin(network, scaled(counts), context))


def one_bin(layers: Callable[[Tensor], Tensor], inputs: Array, context: Context) -> Array:
    return in_chunks(layers, inputs[None], context)[:, 0]


def features(model: Bundle, part: Part, context: Context) -> Array:
    network = Mlp.from_bundle(model, context.device)
    return in_chunks(network.features, frontend.inputs(model, part), context)


def in_chunks(layers: Callable[[Tensor], Tensor], inputs: Array, context: Context) -> Array:
    """Every member's outputs (member, time, width) for the same inputs (time, width)."""
    chunks = torch.tensor(inputs, device=context.device).split(BINS_AT_ONCE)
    outputs = [layers(chunk.expand(len(context.seeds), -1, -1)).cpu().numpy() for chunk in chunks]
    return np.concatenate(outputs, axis=1)
