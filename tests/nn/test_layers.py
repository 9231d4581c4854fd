"""Each layer, seed by seed, against torch's own."""

import pytest
import torch
from support.tensors import as_torch_linear, as_torch_modules, generators, normal
from torch import nn
from torch.testing import assert_close

from driftline.nn import MLP, Conv1d, Dropout, LayerNorm, Linear, TanhGate, feed_forward

SEEDS = 0, 1, 2
SHAPES = pytest.mark.parametrize("shape", [(7,), (4, 7), (2, 4, 7)], ids=str)


@SHAPES
def test_linear(shape):
    layer, x = Linear(5, 6, generators(*SEEDS)), normal(0, 3, *shape, 5)
    for seed in SEEDS:
        assert_close(layer(x)[seed], as_torch_linear(layer, seed)(x[seed]))


def test_a_layer_starts_in_torchs_range():
    rng = generators(0)
    for ours, theirs in [
        (Linear(50, 400, rng), nn.Linear(50, 400)),
        (Conv1d(10, 400, 5, rng), nn.Conv1d(10, 400, 5)),
    ]:
        for name, each in theirs.named_parameters():
            own = ours.get_parameter(name)
            assert_close(own.aminmax(), each.aminmax(), rtol=0.1, atol=0)
    assert not Linear(5, 6, rng, zero_bias=True).bias.any()


@SHAPES
def test_layer_norm(shape):
    layer, plain, x = LayerNorm(5, generators(*SEEDS)), nn.LayerNorm(5), normal(0, 3, *shape, 5)
    assert_close(layer(x), plain(x))
    state = {"weight": normal(1, 3, 1, 5), "bias": normal(2, 3, 1, 5)}
    layer.load_state_dict(state)
    for seed in SEEDS:
        plain.load_state_dict({name: each[seed, 0] for name, each in state.items()})
        assert_close(layer(x)[seed], plain(x[seed]))


@pytest.mark.parametrize("kernel", [1, 3, 11])
def test_conv1d(kernel):
    layer, x = Conv1d(5, 6, kernel, generators(*SEEDS)), normal(0, 3, 4, 9, 5)
    plain = nn.Conv1d(5, 6, kernel, padding=kernel // 2)
    for seed in SEEDS:
        plain.load_state_dict({"weight": layer.weight[seed, :, 0].mT, "bias": layer.bias[seed]})
        assert_close(layer(x)[seed], plain(x[seed].mT).mT)


@pytest.mark.parametrize("inplace", [False, True])
def test_dropout_drops_and_rescales_in_training_with_each_seeds_own_mask(inplace):
    x = torch.ones(2, 100, 100)
    dropped = Dropout(0.25, generators(0, 1), inplace)(x)
    assert_close(dropped.unique(), nn.Dropout(0.25)(torch.ones(1000)).unique())
    assert dropped.mean(dim=(1, 2)).tolist() == pytest.approx([1, 1], abs=0.03)
    assert not torch.equal(*dropped)
    assert torch.equal(dropped[1:], Dropout(0.25, generators(1))(torch.ones(1, 100, 100)))
    assert torch.equal(x, dropped if inplace else torch.ones_like(x))


@pytest.mark.parametrize(("rate", "training"), [(0.25, False), (0, True)])
def test_dropout_that_is_off_changes_and_draws_nothing(rate, training):
    rng, x = generators(0, 1), normal(0, 2, 4, 5)
    assert torch.equal(Dropout(rate, rng).train(training)(x), x)
    assert torch.equal(rng.normal(3), generators(0, 1).normal(3))


def test_the_gate_starts_shut_and_opens_for_each_seed_alone():
    gate, x = TanhGate(generators(0, 1)), normal(0, 2, 4, 5)
    assert not gate(x).any()
    gate.load_state_dict({"alpha": torch.tensor([0.5, -0.8]).atanh()})
    assert_close(gate(x), torch.stack([0.5 * x[0], -0.8 * x[1]]))


def test_feed_forward_has_a_relu_between_its_layers_and_none_after():
    network, x = feed_forward(5, 8, 2, rng=generators(*SEEDS)), normal(0, 3, 7, 5)
    for seed in SEEDS:
        first, last = (as_torch_linear(network[place], seed) for place in (0, 2))
        assert_close(network(x)[seed], last(first(x[seed]).relu()))


@pytest.mark.parametrize(("ours", "theirs"), [(torch.relu_, nn.ReLU), (nn.functional.elu_, nn.ELU)])
def test_mlp(ours, theirs):
    network, x = MLP([5, 8, 6, 2], generators(*SEEDS), 0.25, ours).eval(), normal(0, 3, 7, 5)
    for seed in SEEDS:
        f, whole = as_torch_modules(network, seed, theirs)
        assert_close(network.features(x)[seed], f(x[seed]))
        assert_close(network(x)[seed], whole(x[seed]))


def test_an_mlp_in_training_drops_hidden_units_alone():
    network, x = MLP([5, 8, 6, 2], generators(0, 1), 0.25), normal(0, 2, 7, 5)
    network.dropout.rng, same = generators(2, 3), generators(2, 3)
    expected = x
    for layer in network.hidden:
        expected = layer(expected).relu() * same.dropout_mask(0.25, 7, layer.outputs)
    assert_close(network(x), network.head(expected))
