"""A bin's token has a value for each unit: tensors are (member, trial, bin, unit)."""

import torch
from torch import Tensor
from torch.nn import functional

from driftline.methods.stndt import StndtSettings
from driftline.training.layers import Layers, dropped
from driftline.training.streams import Streams

HEADS = 2
SMALL = 0.1  # the SD of learned positions, at the start


def initial(settings: StndtSettings, bins: int, units: int, streams: Streams) -> Layers:
    layers, width = Layers(), settings.width
    layers["of_bin"], layers["of_unit"] = (
        SMALL * streams.normal(1, *shape) for shape in [(bins, units), (units, bins)]
    )
    for name in (f"block{level}" for level in range(settings.depth)):
        layers.add_linear(f"{name}.time", units, 3 * width, streams)
        layers.add_linear(f"{name}.mix", width, units, streams)
        layers.add_linear(f"{name}.space", bins, 2 * width, streams)
        layers.add_mlp(f"{name}.feed", [units, 2 * width, units], streams)
        for norm in ("time", "space", "feed"):
            layers.add_norm(f"{name}.{norm}_norm", units, streams)
    layers.add_norm("last_norm", units, streams)
    layers.add_linear("log_rates", units, units, streams)
    return layers


def encode(
    layers: Layers, x: Tensor, inside: Tensor, dropout: float = 0, noise: Streams | None = None
) -> Tensor:
    """`inside` (member, trial, bin, 1) is zero in the padding, which no bin attends to."""
    tokens, level = x + layers["of_bin"], 0
    by_unit = functional.layer_norm(x.mT + layers["of_unit"], x.shape[2:3])
    seen = inside.mT.flatten(0, 1)[:, None] > 0
    while f"{(name := f'block{level}')}.mix.weight" in layers:
        projected = layers.linear(f"{name}.time", layers.norm(f"{name}.time_norm", tokens))
        q, k, v = projected.flatten(0, 1).unflatten(2, (3 * HEADS, -1)).transpose(1, 2).chunk(3, 1)
        attended = functional.scaled_dot_product_attention(q, k, v, seen).transpose(1, 2)
        mixed = layers.linear(f"{name}.mix", attended.reshape(*x.shape[:3], -1))
        tokens = tokens + dropped(mixed, dropout, noise)

        q, k = layers.linear(f"{name}.space", by_unit).chunk(2, dim=3)
        among_units = torch.softmax(q @ k.mT / q.shape[3] ** 0.5, dim=3)
        shared = layers.norm(f"{name}.space_norm", tokens) @ among_units.mT
        tokens = tokens + dropped(shared, dropout, noise)

        fed = layers.mlp(f"{name}.feed", layers.norm(f"{name}.feed_norm", tokens))
        tokens, level = tokens + dropped(fed, dropout, noise), level + 1
    return layers.norm("last_norm", tokens)
