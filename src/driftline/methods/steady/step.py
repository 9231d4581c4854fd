"""`Steady.advance` for one bin, in NumPy. Calling torch would take longer than all of this."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from driftline.methods.interface import Array, Step


def stepper(weights: Mapping[str, Array]) -> Step:
    """From inputs ([seed,] 1, channel) to outputs (seed, 1, output), given the `state_dict`."""
    read_in, head, offset = (weights[k] for k in ("read_in.weight", "head.weight", "head.bias"))
    of_inputs, of_state = (weights[k].mT.copy() for k in ("lstm.weight_ih", "lstm.weight_hh"))
    bias = (weights["lstm.bias_ih"] + weights["lstm.bias_hh"])[:, None]
    bias, width = bias + weights["read_in.bias"] @ of_inputs, of_state.shape[1]
    hidden = cell = np.zeros((len(head), 1, width), np.float32)

    def step(x: Array) -> Array:
        nonlocal hidden, cell
        gates = x @ read_in @ of_inputs + hidden @ of_state + bias
        opened, fresh = expit(gates), np.tanh(gates[..., 2 * width : 3 * width])
        cell = opened[..., width : 2 * width] * cell + opened[..., :width] * fresh
        hidden = opened[..., 3 * width :] * np.tanh(cell)
        return hidden @ head + offset

    return step
