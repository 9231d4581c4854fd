"""The loop over ticks. Tensors start with (member, trial).

Only what feeds back is inside the loop. Keys and values come before it, and the output
synchronisation of all ticks after it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from driftline.methods.ctm import CtmSettings
from driftline.training.classifier import FIXED
from driftline.training.layers import Layers, dropped
from driftline.training.losses import cross_entropy
from driftline.training.streams import Streams

HEADS = 4
NEURON_WIDTH = 4  # of each neuron's own hidden layer
FASTEST_DECAY = 15


def add_core(layers: Layers, settings: CtmSettings, classes: int, streams: Streams) -> None:
    neurons, width, memory = settings.neurons, settings.width, settings.memory
    layers.add_linear("tokens", width, width, streams)
    layers.add_norm("tokens_norm", width, streams)
    layers.add_linear("keys_values", width, 2 * width, streams)
    layers.add_linear("query", settings.pairs, width, streams)
    layers.add_linear("synapse", width + neurons, 2 * neurons, streams)
    layers.add_norm("synapse_norm", neurons, streams)
    layers.add_linear("out", settings.pairs, classes, streams)
    layers["first_state"] = streams.weights(neurons, 1, neurons)
    layers["first_history"] = streams.weights(neurons + memory, neurons, memory, 1)
    for level, (inputs, outputs) in enumerate([(memory, 2 * NEURON_WIDTH), (NEURON_WIDTH, 2)]):
        weight = streams.weights(inputs + outputs, neurons, outputs, inputs)
        layers[f"neurons{level}.weight"] = weight
        layers[f"neurons{level}.bias"] = torch.zeros_like(weight[..., :1])
        layers[f"neurons{level}.temperature"] = torch.ones_like(weight[:, :1, :1, :1])
    for name in ("action", "output"):
        # Columns of 0 or 1, as the gradient of an indexed read is not repeatable on a GPU.
        chosen = streams.integers(neurons, 1, 2 * settings.pairs)
        picks = (chosen == torch.arange(neurons, device=streams.device)[:, None]).float()
        layers[f"{FIXED}{name}_pairs"] = picks
        layers[f"{name}_decay"] = torch.zeros_like(picks[:, :1, : settings.pairs])


@dataclass(frozen=True)
class Thoughts:
    """Each is (member, trial, tick, width)."""

    attended: Tensor
    states: Tensor
    synchrony: Tensor


def think(
    layers: Layers,
    keys_values: Tensor,
    inside: Tensor,
    query: Callable[[Tensor], Tensor],
    ticks: int,
    dropout: float = 0.0,
    noise: Streams | None = None,
) -> Thoughts:
    """`query` is a function of the action synchronisation."""
    trials, attend = inside.shape[1], _attention(keys_values, inside)
    states, attended = [layers["first_state"].expand(-1, trials, -1)], []
    history, neurons = layers["first_history"].expand(-1, -1, -1, trials), _neurons(layers)
    kept, total = _kept(layers, "action"), _products(layers, "action", states[0])
    for gain in _weights(kept, ticks).sum(dim=3).rsqrt().unbind(dim=2):
        attended.append(attend(query(total * gain[:, None])))
        both = dropped(torch.cat([attended[-1], states[-1]], dim=2), dropout, noise)
        drive = layers.norm("synapse_norm", functional.glu(layers.linear("synapse", both)))
        history = torch.cat([history[:, :, 1:], drive.mT[:, :, None]], dim=2)
        states.append(neurons(history))
        total = torch.addcmul(_products(layers, "action", states[-1]), kept, total)

    all_states = torch.stack(states, dim=2)
    weights = _weights(_kept(layers, "output"), ticks + 1)[:, :, 1:]
    weights = weights * weights.sum(dim=3, keepdim=True).rsqrt()
    synchrony = torch.einsum("mpts,mbsp->mbtp", weights, _products(layers, "output", all_states))
    return Thoughts(torch.stack(attended, dim=2), all_states[:, :, 1:], synchrony)


def embedded(layers: Layers, tokens: Tensor) -> Tensor:
    """What the keys and values are made from."""
    return layers.norm("tokens_norm", layers.linear("tokens", tokens))


def with_positions(tokens: Tensor) -> Tensor:
    bins, width = tokens.shape[2:]
    rates = 1e4 ** -(torch.arange(0, width, 2, device=tokens.device) / width)
    angles = torch.arange(bins, device=tokens.device)[:, None] * rates
    return tokens + torch.cat([angles.sin(), angles.cos()], dim=1)


def at_most_certain(logits: Tensor) -> Tensor:
    """From (member, trial, tick, class), the tick of least entropy."""
    entropy = cross_entropy(logits.detach(), logits.detach().softmax(dim=3))
    ticks = torch.arange(logits.shape[2], device=logits.device)
    return (logits * (entropy.argmin(dim=2, keepdim=True) == ticks)[..., None]).sum(dim=2)


def _attention(keys_values: Tensor, inside: Tensor) -> Callable[[Tensor], Tensor]:
    """Eq. 13 for one query. The synapse is linear in its result, so no projection follows."""
    by_head = keys_values.unflatten(3, (2, HEADS, -1)).permute(3, 0, 1, 4, 2, 5).flatten(1, 3)
    keys, values = (by_head[0].mT * by_head.shape[3] ** -0.5).contiguous(), by_head[1].contiguous()
    bias = inside.mT.log()[:, :, None].expand(-1, -1, HEADS, -1, -1).flatten(0, 2)

    def attend(query: Tensor) -> Tensor:
        shares = torch.baddbmm(bias, query.reshape(len(keys), 1, -1), keys).softmax(dim=2)
        return (shares @ values).view_as(query)

    return attend


def _neurons(layers: Layers) -> Callable[[Tensor], Tensor]:
    """Every neuron's own model, in one batched product a layer.

    From (member, neuron, memory, trial) to (member, trial, neuron).
    """
    levels = [
        [
            (layers[f"{name}.{kind}"] / layers[f"{name}.temperature"]).flatten(0, 1)
            for kind in ("bias", "weight")
        ]
        for name in ("neurons0", "neurons1")
    ]

    def states(history: Tensor) -> Tensor:
        x = history.flatten(0, 1)
        for bias, weight in levels:
            x = functional.glu(torch.baddbmm(bias, weight, x), dim=1)
        return x.view(*history.shape[:2], -1).mT

    return states


def _products(layers: Layers, name: str, states: Tensor) -> Tensor:
    left, right = (states.flatten(1, -2) @ layers[f"{FIXED}{name}_pairs"]).chunk(2, dim=2)
    return (left * right).unflatten(1, states.shape[1:-1])


def _kept(layers: Layers, name: str) -> Tensor:
    """The stored decay is clamped, as a clamp in the graph would stop its gradient."""
    layers[f"{name}_decay"].detach().clamp_(0, FASTEST_DECAY)
    return (-layers[f"{name}_decay"]).exp()


def _weights(kept: Tensor, count: int) -> Tensor:
    """(member, pair, now, then): how much of an earlier product is left."""
    steps = torch.arange(count, device=kept.device)
    return (kept.mT[..., None] ** (steps[:, None] - steps).clamp_min(0)).tril()
