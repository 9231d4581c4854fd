"""Recurrent layers."""

import torch
from torch import Tensor, nn

from driftline.nn.generators import Generators
from driftline.nn.layers import Linear


class LSTM(nn.Module):
    """Torch's fused LSTM on each seed in turn, which beats a loop over bins for all at once."""

    def __init__(self, inputs: int, width: int, rng: Generators) -> None:
        super().__init__()
        self.width = width
        self.weight_ih = rng.parameter(4 * width, inputs, fan_in=width)
        self.weight_hh = rng.parameter(4 * width, width, fan_in=width)
        self.bias_ih = rng.parameter(4 * width, fan_in=width)
        self.bias_hh = rng.parameter(4 * width, fan_in=width)

    def forward(self, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From (seed, crop, bin, inputs) to (seed, crop, bin, width), and the state after it.

        That is (seed, hidden or cell, 1, crop, width).
        """
        if state is None:
            state = x.new_zeros(len(x), 2, 1, x.shape[1], self.width)
        hidden, states, learns = [], [], torch.is_grad_enabled()
        parameters = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        for inputs, own, *weights in zip(x, state, *parameters, strict=True):
            outputs, *last = torch.lstm(inputs, (*own,), weights, True, 1, 0.0, learns, False, True)
            hidden.append(outputs)
            states.append(torch.stack(last))
        return torch.stack(hidden), torch.stack(states)


class GRUCell(nn.Module):
    """The equations of `torch.nn.GRUCell`, which takes 1.7 times as long for three seeds."""

    def __init__(self, inputs: int, width: int, rng: Generators) -> None:
        super().__init__()
        self.input, self.state = Linear(inputs, 3 * width, rng), Linear(width, 3 * width, rng)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        """The next state. All are (seed, sample, width)."""
        x, x_new = self.input(inputs).split(2 * state.shape[2], dim=2)
        h, h_new = self.state(state).split(2 * state.shape[2], dim=2)
        reset, update = (x + h).sigmoid().chunk(2, dim=2)
        return torch.addcmul(x_new, reset, h_new).tanh().lerp(state, update)
