"""Torch's fused LSTM runs each member in turn: that beats a loop over bins for all at once."""

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.part import Part
from driftline.training.context import Context
from driftline.training.frontend import Step
from driftline.training.layers import Layers
from driftline.training.streams import Streams

GATES = ("input", "state", "input_bias", "state_bias")
BINS_AT_ONCE = 4096


def weight_names(name: str = "lstm") -> list[str]:
    return [f"{name}.{gate}" for gate in GATES]


def add_lstm(layers: Layers, name: str, inputs: int, width: int, streams: Streams) -> None:
    shapes = [(4 * width, inputs), (4 * width, width), (4 * width,), (4 * width,)]
    for key, shape in zip(weight_names(name), shapes, strict=True):
        layers[key] = streams.weights(width, *shape)


def initial(channels: int, outputs: int, width: int, streams: Streams) -> Layers:
    """With a linear head."""
    add_lstm(layers := Layers(), "lstm", channels, width, streams)
    layers.add_linear("out", width, outputs, streams)
    return layers


def run(layers: Layers, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
    hidden, state = hidden_states(layers, x, state)
    return layers.linear("out", hidden), state


def hidden_states(
    layers: Layers, x: Tensor, state: Tensor | None = None, name: str = "lstm"
) -> tuple[Tensor, Tensor]:
    """From (member, crop, bin, channel). The state is (member, hidden or cell, 1, crop, width)."""
    if state is None:
        state = x.new_zeros(len(x), 2, 1, x.shape[1], layers[f"{name}.state"].shape[2])
    hidden, states = [], []
    for member, (inputs, own) in enumerate(zip(x, state, strict=True)):
        gates = [layers[key][member] for key in weight_names(name)]
        learns = torch.is_grad_enabled()
        outputs, *last = torch.lstm(inputs, tuple(own), gates, True, 1, 0.0, learns, False, True)
        hidden.append(outputs)
        states.append(torch.stack(last))
    return torch.stack(hidden), torch.stack(states)


def over_segments(layers: Layers, inputs: Array, part: Part, context: Context) -> Array:
    outputs = np.zeros((layers.members, len(part.signal), layers["out.bias"].shape[2]), "f4")
    for start, stop in part.segments:
        advance = carrying_state(layers, context.device)
        for first in range(start, stop, BINS_AT_ONCE):
            bins = slice(first, min(first + BINS_AT_ONCE, stop))
            outputs[:, bins] = advance(inputs[..., bins, :])
    return outputs


def carrying_state(layers: Layers, device: str) -> Step:
    """From the next bins (time, channel), or each member's own, to (member, time, output)."""
    state = None

    @torch.no_grad()
    def advance(inputs: Array) -> Array:
        nonlocal state
        x = torch.tensor(inputs, device=device).expand(layers.members, -1, -1)
        outputs, state = run(layers, x[:, None], state)
        return outputs[:, 0].cpu().numpy()

    return advance
