"""The trained recurrent decoder, against plain torch."""

import torch
from support.methods import trained
from support.tensors import as_torch_linear, as_torch_lstm, fixed_normal, generators


def test_it_is_torchs_lstm_and_a_linear_layer():
    network, x = trained("rnn", "zero-shot").load(generators(0, 1)), fixed_normal(2, 3, 9, 12)
    expected = as_torch_linear(network.head, 1)(as_torch_lstm(network.lstm, 1)(x[1])[0])
    torch.testing.assert_close(network(x)[0][1], expected)
