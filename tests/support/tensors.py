"""Seeded random tensors, and a network as torch's own layers."""

import torch
from torch import nn

from driftline.training.streams import Streams


def normal(seed, *shape, dtype=torch.float32):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def streams(*seeds):
    return Streams(seeds, "cpu", "test")


def as_torch_modules(network, member):
    """One member as (f, h∘f)."""
    layers = []
    for weight, bias in zip(network.weights, network.biases, strict=True):
        layer = nn.Linear(*weight.shape[1:])
        layer.load_state_dict({"weight": weight[member].T, "bias": bias[member, 0]})
        layers += [layer, nn.ReLU()]
    return nn.Sequential(*layers[:-2]), nn.Sequential(*layers[:-1])


def fixed_normal(*shape):
    return normal(0, *shape)
