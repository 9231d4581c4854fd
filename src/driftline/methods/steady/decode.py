"""The mean of each seed's networks: through torch for a part, and in NumPy for one bin."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from driftline.bundle import Array, Bundle
from driftline.methods.steady import inputs
from driftline.part import Part
from driftline.training import frontend, lstm, tasks
from driftline.training.context import Context
from driftline.training.layers import PREFIX, Layers


def predict(model: Bundle, part: Part, context: Context) -> Array:
    return from_inputs(model, inputs.inputs(model, part), part, context)


def from_inputs(model: Bundle, x: Array, part: Part, context: Context) -> Array:
    read_in = x @ _weights(model, "read_in.weight") + _weights(model, "read_in.bias")
    outputs = lstm.over_segments(Layers.from_bundle(model, context.device), read_in, part, context)
    return _finisher(model, context)(outputs)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    scaled, advance = inputs.input_stream(model, channels, bin_s), stepper(model, context)
    return lambda counts: advance(scaled(counts)[None])


def stepper(model: Bundle, context: Context) -> frontend.Step:
    """From one bin of inputs (1, channel). Calling torch would take longer than all of this."""
    finished = _finisher(model, context)
    read_in, shift, head, offset = (
        _weights(model, f"{layer}.{kind}")
        for layer in ("read_in", "out")
        for kind in ("weight", "bias")
    )
    of_inputs, of_state, *biases = (_weights(model, name) for name in lstm.weight_names())
    of_inputs, of_state = of_inputs.mT.copy(), of_state.mT.copy()
    bias, width = (biases[0] + biases[1])[:, None] + shift @ of_inputs, of_state.shape[1]
    hidden = cell = np.zeros((len(head), 1, width), np.float32)

    def step(x: Array) -> Array:
        nonlocal hidden, cell
        gates = x @ read_in @ of_inputs + hidden @ of_state + bias
        opened, fresh = expit(gates), np.tanh(gates[..., 2 * width : 3 * width])
        cell = opened[..., width : 2 * width] * cell + opened[..., :width] * fresh
        hidden = opened[..., 3 * width :] * np.tanh(cell)
        return finished(hidden @ head + offset)[:, 0]

    return step


def _finisher(model: Bundle, context: Context) -> frontend.Step:
    """From (member, time, every output) to (seed, time, output), for the target in the context."""
    index, networks = tasks.asked(model, context), model.info["networks"]
    first, task = sum(model.info["sizes"][:index]), tasks.task(model, index)
    own = slice(first, first + model.info["sizes"][index])

    def finished(outputs: Array) -> Array:
        by_network = outputs.reshape(networks, -1, *outputs.shape[1:])[..., own]
        return frontend.in_target_unit(task, by_network.sum(axis=0) / networks)

    return finished


def _weights(model: Bundle, name: str) -> Array:
    return model.arrays[PREFIX + name]
