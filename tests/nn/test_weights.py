"""A network's way into a model and out again."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support.networks import CentringModel
from support.tensors import generators, normal

X = 2 + normal(0, 2, 7, 3)


@pytest.fixture
def network():
    network = CentringModel().build(generators(0, 1))
    network(X)  # moves the buffer
    return network.eval()


def test_parameters_and_buffers_come_back_frozen_and_in_evaluation_mode(network):
    loaded = CentringModel().with_weights(network).load(generators(8, 9))
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), rtol=0, atol=0)
    assert loaded.mean.all()
    assert torch.equal(loaded(X), network(X))
    assert not any(each.requires_grad for each in loaded.parameters())
    assert not any(each.training for each in loaded.modules())


def test_loading_draws_nothing(network):
    rng, global_state = generators(8, 9), torch.get_rng_state()
    CentringModel().with_weights(network).load(rng)
    assert torch.equal(rng.normal(5), generators(8, 9).normal(5))
    assert torch.equal(torch.get_rng_state(), global_state)


def test_changing_a_loaded_network_leaves_the_model(network):
    model = CentringModel().with_weights(network)
    before = {name: each.copy() for name, each in model.weights.items()}
    for each in model.load(generators(0, 1)).state_dict().values():
        each.zero_()
    np.testing.assert_equal(model.weights, before)


def test_weights_that_do_not_fit_are_refused(network):
    model = CentringModel().with_weights(network)
    with pytest.raises(RuntimeError, match="size mismatch"):
        replace(model, width=5).load(generators(0, 1))
    del model.weights["mean"]
    with pytest.raises(RuntimeError, match="Missing key"):
        model.load(generators(0, 1))


def test_a_model_keeps_its_weights_while_the_network_trains_on(network):
    model = CentringModel().with_weights(network)
    before = model.weights["head.bias"].copy()
    network.head.bias.detach().add_(1)
    np.testing.assert_array_equal(model.weights["head.bias"], before)
