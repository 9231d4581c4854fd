"""Eq. 1 to 3. Tensors have the member as axis 0."""

from typing import Any

import torch
from torch import Tensor

from driftline.methods.spint import SpintSettings
from driftline.training.layers import Layers, dropped
from driftline.training.streams import Streams

SPREAD = 2.0  # of standardised identities, against inputs of SD 1


def initial(settings: SpintSettings, window: int, outputs: int, streams: Streams) -> Layers:
    layers, width = Layers(queries=streams.normal(outputs, window)), settings.width
    if settings.identity == "context":
        layers.add_mlp("phi", [settings.trial_points, width, width, width], streams)
        layers.add_mlp("psi", [width, width, width, window], streams)
    layers.add_mlp("read_in", [window, width, width], streams)
    for name in ("query", "key", "value", "mix"):
        layers.add_linear(name, width, width, streams)
    del layers["key.bias"]  # It would add the same to every unit's score.
    layers.add_linear("widen", width, settings.feed_forward, streams)
    layers.add_linear("narrow", settings.feed_forward, width, streams)
    layers.add_linear("out", width, 1, streams)
    for name in ("first_norm", "second_norm"):
        layers.add_norm(name, width, streams)
    return layers


def identities(layers: Layers, trials: Tensor, columns: Tensor, info: dict[str, Any]) -> Tensor:
    """Eq. 1: from (member, trial, unit, point) to (member, unit, bin).

    The ablations use a sinusoid of each unit's column in the file, or nothing.
    """
    if (kind := info["identity"]) == "context":
        pooled = layers.mlp("phi", trials).mean(dim=1)
        if not info["standardise"]:
            return layers.mlp("psi", pooled)
        # Fresh weights give all units nearly one identity, and a short training never parts them.
        return SPREAD * _over_units(layers.mlp("psi", _over_units(pooled)))
    bins = torch.arange(layers["queries"].shape[2], device=trials.device)
    angles = columns[:, None] / 10_000 ** (bins // 2 * 2 / len(bins))
    code = torch.where(bins % 2 == 0, angles.sin(), angles.cos()) * (kind == "absolute")
    return code.expand(len(trials), -1, -1)


def _over_units(values: Tensor) -> Tensor:
    variance, mean = torch.var_mean(values, dim=1, correction=0, keepdim=True)
    return (values - mean) * (variance + 1e-8).rsqrt()


def drop_units(z: Tensor, most: float, streams: Streams) -> Tensor:
    """Dynamic channel dropout: one rate for each batch. Zeroed units stay, as keys."""
    rate = most * streams.uniform(1, 1, 1)
    return z * ((streams.uniform(*z.shape[1:3], 1) >= rate) / (1 - rate))


def attend(
    layers: Layers,
    z: Tensor,
    heads: int,
    dropout: float = 0.0,
    noise: Streams | None = None,
) -> Tensor:
    """Eq. 3 in its block: from Z (member, sample, unit, bin) to (member, sample, output).

    The queries are few and the same for every sample. So the key matrix is folded into them, and
    the value matrix is applied after pooling: neither touches the units.
    """
    units = layers.norm("first_norm", layers.mlp("read_in", z))
    queries = layers.mlp("read_in", layers["queries"])
    asked = layers.linear("query", layers.norm("first_norm", queries)).unflatten(2, (heads, -1))
    key, value = (layers[f"{name}.weight"].unflatten(2, (heads, -1)) for name in ("key", "value"))
    probes = torch.einsum("mohd,mihd->mioh", asked, key).flatten(2) / asked.shape[3] ** 0.5
    scores = (units.flatten(1, 2) @ probes).unflatten(1, z.shape[1:3]).mT
    pooled = (dropped(scores.softmax(dim=3), dropout, noise) @ units).unflatten(2, (-1, heads))
    values = torch.einsum("msohi,mihd->msohd", pooled, value).flatten(3)
    attended = layers.linear("mix", values + layers["value.bias"][:, None])
    u = queries[:, None] + dropped(attended, dropout, noise)
    widened = dropped(layers.linear("widen", layers.norm("second_norm", u)).relu(), dropout, noise)
    v = u + dropped(layers.linear("narrow", widened), dropout, noise)
    return layers.linear("out", v)[..., 0]
