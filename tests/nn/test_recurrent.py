"""The recurrent layers, seed by seed, against torch's own."""

import torch
from support.tensors import as_torch_lstm, generators, normal
from torch import nn
from torch.testing import assert_close

from driftline.nn import LSTM, GRUCell

SEEDS = 0, 1, 2


def test_the_lstms_outputs_state_and_gradients():
    layer, x = LSTM(5, 4, generators(*SEEDS)), normal(0, 3, 6, 9, 5)
    outputs, state = layer(x)
    outputs.square().sum().backward()
    for seed in SEEDS:
        plain = as_torch_lstm(layer, seed)
        expected, last = plain(x[seed])
        expected.square().sum().backward()
        assert_close((outputs[seed], state[seed]), (expected, torch.stack(last)))
        for name, each in layer.named_parameters():
            assert_close(each.grad[seed], plain.get_parameter(f"{name}_l0").grad)


def test_the_lstm_goes_on_from_its_state():
    layer, x = LSTM(5, 4, generators(*SEEDS)), normal(0, 3, 6, 9, 5)
    _, state = layer(x[:, :, :4])
    assert_close(layer(x[:, :, 4:], state)[0], layer(x)[0][:, :, 4:])


def test_the_gru_cell():
    cell, plain = GRUCell(3, 4, generators(*SEEDS)), nn.GRUCell(3, 4).requires_grad_(False)
    x, state = normal(0, 3, 5, 3), normal(1, 3, 5, 4)
    for seed in SEEDS:
        plain.weight_ih[:], plain.weight_hh[:] = (
            each.weight[seed].T for each in (cell.input, cell.state)
        )
        plain.bias_ih[:], plain.bias_hh[:] = (
            each.bias[seed, 0] for each in (cell.input, cell.state)
        )
        assert_close(cell(x, state)[seed], plain(x[seed], state[seed]))
