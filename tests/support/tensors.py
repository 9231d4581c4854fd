"""Seeded random tensors, and a network as torch's own layers."""

import torch
from torch import nn

from driftline.nn import Generators


def normal(seed, *shape, dtype=torch.float32):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed), dtype=dtype)


def generators(*seeds):
    return Generators(seeds, "cpu", "test")


def as_torch_linear(layer, member):
    plain = nn.Linear(layer.inputs, layer.outputs)
    plain.load_state_dict({"weight": layer.weight[member].T, "bias": layer.bias[member, 0]})
    return plain


def as_torch_lstm(layer, member):
    plain = nn.LSTM(layer.weight_ih.shape[2], layer.width, batch_first=True)
    plain.load_state_dict({f"{name}_l0": each[member] for name, each in layer.state_dict().items()})
    return plain


def as_torch_modules(network, member, activation=nn.ReLU):
    """One member of an `MLP`, as (f, h∘f)."""
    f = [x for layer in network.hidden for x in (as_torch_linear(layer, member), activation())]
    return nn.Sequential(*f), nn.Sequential(*f, as_torch_linear(network.head, member))


def fixed_normal(*shape):
    return normal(0, *shape)
