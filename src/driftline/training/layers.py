"""Named layers for stacked networks. Weights and activations have the member as axis 0."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from driftline.bundle import Bundle
from driftline.training.streams import Streams

PREFIX = "layers/"


class Layers(dict[str, Tensor]):
    def add_linear(self, name: str, inputs: int, outputs: int, streams: Streams) -> None:
        self[f"{name}.weight"] = streams.weights(inputs, inputs, outputs)
        self[f"{name}.bias"] = streams.weights(inputs, 1, outputs)

    def add_mlp(self, name: str, widths: Sequence[int], streams: Streams) -> None:
        for index, (inputs, outputs) in enumerate(pairwise(widths)):
            self.add_linear(f"{name}.{index}", inputs, outputs, streams)

    def add_norm(self, name: str, width: int, streams: Streams) -> None:
        self[f"{name}.bias"] = torch.zeros(len(streams.generators), 1, width, device=streams.device)
        self[f"{name}.weight"] = self[f"{name}.bias"] + 1

    def add_convolution(
        self, name: str, inputs: int, outputs: int, kernel: int, streams: Streams
    ) -> None:
        self[f"{name}.weight"] = streams.weights(inputs * kernel, outputs, 1, kernel, inputs)
        self[f"{name}.bias"] = streams.weights(inputs * kernel, outputs)

    def add_gate(self, name: str, streams: Streams) -> None:
        """It starts shut."""
        self[name] = torch.zeros(len(streams.generators), device=streams.device)

    def convolved(self, name: str, x: Tensor) -> Tensor:
        """Over the bins of (member, trial, bin, width), centred, with zeros beyond the ends."""
        members = zip(x, self[f"{name}.weight"], self[f"{name}.bias"], strict=True)
        # As an image one row high, with its channels last, nothing needs copying.
        images = [
            functional.conv2d(own.mT[:, :, None], weight.movedim(3, 1), bias, padding="same")
            for own, weight, bias in members
        ]
        return torch.stack([each[:, :, 0].mT for each in images])

    def gated(self, name: str, x: Tensor) -> Tensor:
        return self[name].tanh().view(-1, *[1] * (x.dim() - 1)) * x

    def linear(self, name: str, x: Tensor) -> Tensor:
        rows = torch.baddbmm(self[f"{name}.bias"], x.flatten(1, -2), self[f"{name}.weight"])
        return rows.unflatten(1, x.shape[1:-1])

    def mlp(self, name: str, x: Tensor) -> Tensor:
        """With ReLU between its layers, and none after the last."""
        x, index = self.linear(f"{name}.0", x), 1
        while f"{name}.{index}.weight" in self:
            x, index = self.linear(f"{name}.{index}", x.relu()), index + 1
        return x

    def norm(self, name: str, x: Tensor) -> Tensor:
        rows = functional.layer_norm(x, x.shape[-1:]).flatten(1, -2)
        return torch.addcmul(self[f"{name}.bias"], rows, self[f"{name}.weight"]).view_as(x)

    @property
    def members(self) -> int:
        return len(next(iter(self.values())))

    def starting(self, *names: str) -> list[Tensor]:
        """The weights whose names start with any of these, or all."""
        return [self[name] for name in sorted(self) if name.startswith(names or "")]

    def to_bundle(self) -> Bundle:
        return Bundle({PREFIX + name: each.detach().cpu().numpy() for name, each in self.items()})

    @classmethod
    def from_bundle(cls, model: Bundle, device: str) -> "Layers":
        return cls(
            (name.removeprefix(PREFIX), torch.tensor(array, device=device))
            for name, array in model.arrays.items()
            if name.startswith(PREFIX)
        )


def dropped(x: Tensor, rate: float, noise: Streams | None) -> Tensor:
    return x * noise.dropout(rate, *x.shape[1:]) if noise and rate else x
