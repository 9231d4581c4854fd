"""Eq. 2 and 3: bins become tokens. Tensors are (member, trial, bin, width), and zero in padding."""

import torch
from torch import Tensor
from torch.nn import functional

from driftline.training.layers import Layers
from driftline.training.streams import Streams

KERNELS = (3, 5, 7)
REFINING_KERNEL = 3


def add_stem(layers: Layers, channels: int, width: int, streams: Streams) -> None:
    for kernel in KERNELS:
        layers.add_convolution(f"stem.branch{kernel}", channels, width // 2, kernel, streams)
    layers.add_linear("stem.fuse", len(KERNELS) * (width // 2), width, streams)
    layers.add_convolution("stem.refine", width, width, REFINING_KERNEL, streams)
    layers.add_norm("stem.norm", width, streams)


def stem(layers: Layers, x: Tensor, inside: Tensor) -> Tensor:
    branches = [layers.convolved(f"stem.branch{kernel}", x) for kernel in KERNELS]
    fused = layers.linear("stem.fuse", functional.gelu(torch.cat(branches, dim=3))) * inside
    refined = fused + functional.gelu(layers.convolved("stem.refine", fused))
    return layers.norm("stem.norm", refined) * inside
