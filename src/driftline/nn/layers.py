"""Layers over (seed, …, width). Each takes the generators that initialise it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.nn.generators import Generators


class Linear(nn.Module):
    """x·W + b, with W of shape (seed, inputs, outputs)."""

    def __init__(self, inputs: int, outputs: int, rng: Generators, zero_bias: bool = False) -> None:
        super().__init__()
        self.inputs, self.outputs = inputs, outputs
        self.weight = rng.parameter(inputs, outputs, fan_in=inputs)
        self.bias = nn.Parameter(rng.zeros(1, outputs))
        if not zero_bias:
            self.reset_bias(rng)

    def reset_bias(self, rng: Generators) -> None:
        self.bias = rng.parameter(1, self.outputs, fan_in=self.inputs)

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() == 3:  # Reshaping would add a tenth to a small layer's time.
            return torch.baddbmm(self.bias, x, self.weight)
        return torch.baddbmm(self.bias, x.flatten(1, -2), self.weight).unflatten(1, x.shape[1:-1])

    def extra_repr(self) -> str:
        return f"{self.inputs}, {self.outputs}"


class LayerNorm(nn.Module):
    def __init__(self, width: int, rng: Generators) -> None:
        super().__init__()
        self.weight = nn.Parameter(rng.zeros(1, width) + 1)
        self.bias = nn.Parameter(rng.zeros(1, width))

    def forward(self, x: Tensor) -> Tensor:
        rows = functional.layer_norm(x, x.shape[-1:]).flatten(1, -2)
        return torch.addcmul(self.bias, rows, self.weight).view_as(x)


class Conv1d(nn.Module):
    """A centred convolution over the bins of (seed, trial, bin, width), padded with zeros."""

    def __init__(self, inputs: int, outputs: int, kernel: int, rng: Generators) -> None:
        super().__init__()
        self.weight = rng.parameter(outputs, 1, kernel, inputs, fan_in=inputs * kernel)
        self.bias = rng.parameter(outputs, fan_in=inputs * kernel)

    def forward(self, x: Tensor) -> Tensor:
        # As an image one row high, with its channels last, nothing needs copying.
        images = [
            functional.conv2d(own.mT[:, :, None], weight.movedim(3, 1), bias, padding="same")
            for own, weight, bias in zip(x, self.weight, self.bias, strict=True)
        ]
        return torch.stack([each[:, :, 0].mT for each in images])


class Dropout(nn.Dropout):
    """Torch's, with each seed's mask from its own generator."""

    def __init__(self, p: float, rng: Generators, inplace: bool = False) -> None:
        super().__init__(p, inplace)
        self.rng = rng

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p):
            return x
        mask = self.rng.dropout_mask(self.p, *x.shape[1:])
        return x.mul_(mask) if self.inplace else x * mask


class TanhGate(nn.Module):
    """tanh(α)·x, with α initialised at zero."""

    def __init__(self, rng: Generators) -> None:
        super().__init__()
        self.alpha = nn.Parameter(rng.zeros())

    def forward(self, x: Tensor) -> Tensor:
        return self.alpha.tanh().view(-1, *[1] * (x.dim() - 1)) * x


def feed_forward(*widths: int, rng: Generators) -> nn.Sequential:
    """Linear layers with a ReLU between each two."""
    layers = [each for a, b in pairwise(widths) for each in (Linear(a, b, rng), nn.ReLU())]
    return nn.Sequential(*layers[:-1])
