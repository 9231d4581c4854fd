"""The machine and the paper's equations, against loops written from their descriptions."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.tensors import generators
from torch import nn
from torch.nn import functional

from driftline.conformance.problem import as_classes, easy_day
from driftline.context import Context
from driftline.methods.ctm.model import CtmModel
from driftline.methods.dactm import DactmSettings
from driftline.methods.dactm.model import LEAST_VARIANCE, Dactm, DactmModel, drift_statistics
from driftline.methods.sdactm import SpikingSettings
from driftline.methods.sdactm import train as warm_start
from driftline.methods.sdactm.diagnostics import spike_rates
from driftline.methods.sdactm.model import SpikingDactm, SpikingModel, fire
from driftline.settings.training import Augmentation
from driftline.training.augmentation import augmented

SMALL = DactmSettings(width=8, neurons=6, pairs=5, ticks=4, memory=3, steps=10, trials=8)
CHANNELS, CLASSES, BINS = 7, 3, 9
CONTEXT = Context(seeds=(0, 1))
BRANCHES = ("stem", "keys_values", "query", "out")


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


X, MASK = random(1, 2, BINS, CHANNELS), torch.ones(1, 2, BINS, 1)


def moved_network():
    """With no weight at its first value, as many of those are 0 or 1."""
    network = Dactm(CHANNELS, CLASSES, SMALL, generators(0)).eval()
    for seed, each in enumerate(network.parameters()):
        each.data += 0.3 * random(*each.shape, seed=seed).abs()
    return network


class Plain:
    """One trial of one member, in torch's own layers, with nothing batched or hoisted."""

    def __init__(self, network):
        state = network.state_dict()
        self.w = {name.removeprefix("machine."): each[0] for name, each in state.items()}

    def linear(self, name, x):
        return x @ self.w[f"{name}.weight"] + self.w[f"{name}.bias"][0]

    def mlp(self, name, x):
        return self.linear(f"{name}.2", self.linear(f"{name}.0", x).relu())

    def norm(self, name, x):
        scale, shift = (self.w[f"{name}.{kind}"][0] for kind in ("weight", "bias"))
        return functional.layer_norm(x, x.shape[-1:], scale, shift)

    def conv(self, name, x):
        weight = self.w[f"{name}.weight"][:, 0].mT
        return functional.conv1d(x.T, weight, self.w[f"{name}.bias"], padding="same").T

    def stem(self, x):
        x = functional.layer_norm(x, x.shape[-1:])
        branches = torch.cat([self.conv(f"stem.branches.{k}", x) for k in range(3)], dim=1)
        fused = self.linear("stem.fuse", functional.gelu(branches))
        return self.norm("stem.norm", fused + functional.gelu(self.conv("stem.refine", fused)))

    def neuron(self, index, history):
        for name in ("neuron_hidden", "neuron_out"):
            summed = self.w[f"{name}.weight"][index] @ history + self.w[f"{name}.bias"][index, :, 0]
            history = functional.glu(summed / self.w[f"{name}.temperature"].squeeze())
        return history[0]

    def synchrony(self, name, states):
        left, right = self.w[f"{name}.pairs"].argmax(dim=0).chunk(2)
        kept, a, b = (-self.w[f"{name}.decay"][0]).exp(), 0, 0
        for z in states:
            a, b = kept * a + z[left] * z[right], kept * b + 1
        return a / b.sqrt()

    def logits(self, x):
        spread = (x.var(dim=0, correction=0) + LEAST_VARIANCE).sqrt()
        drift = torch.cat([x.mean(0), spread, torch.stack([x.mean(), x.std(correction=0)])])
        gate = self.mlp("fusion_gate", drift).sigmoid()
        tokens = self.stem(x) + gate * self.stem((x - x.mean(dim=0)) / spread)
        context, width = self.mlp("drift_context", drift), SMALL.width
        angles = [[t / 1e4 ** (2 * i / width) for i in range(width // 2)] for t in range(len(x))]
        tokens += torch.cat([torch.tensor(angles).sin(), torch.tensor(angles).cos()], dim=1)
        tokens = torch.cat([tokens, self.linear("drift_token", context)[None]])
        states, history, found = [self.w["first_state"][0]], self.w["first_history"][..., 0], []
        for _ in range(SMALL.ticks):
            features = self.norm("embed.1", self.linear("embed.0", tokens))
            keys, values = self.linear("keys_values", features).chunk(2, dim=1)
            query = self.linear("query", torch.cat([self.synchrony("action", states), context]))
            heads = (e.unflatten(1, (4, -1)).transpose(0, 1) for e in (query[None], keys, values))
            attended = functional.scaled_dot_product_attention(*heads).flatten()
            drive = functional.glu(self.linear("synapse.0", torch.cat([attended, states[-1]])))
            history = torch.column_stack([history[:, 1:], self.norm("synapse.2", drive)])
            states.append(torch.stack([self.neuron(*each) for each in enumerate(history)]))
            out = self.synchrony("output", states)
            second = self.linear("context_path.0", torch.cat([attended, states[-1], out, context]))
            found.append(self.linear("out", out) + self.w["context_path.1.alpha"].tanh() * second)
        return torch.stack(found)


def test_equations_1_to_16_and_the_tick_loop():
    network = moved_network()
    assert [branch.weight.shape[3] for branch in network.stem.branches] == [3, 5, 7]
    expected = torch.stack([Plain(network).logits(trial) for trial in X[0]])
    assert expected.std(dim=1).min() > 1e-3
    torch.testing.assert_close(network(X, MASK)[0], expected)


def test_a_negative_decay_is_clamped_where_it_is_stored_and_still_learns():
    network = moved_network()
    decay = nn.init.constant_(network.machine.output.decay, -1)
    (gradient,) = torch.autograd.grad(network(X, MASK).sum(), decay)
    assert (decay == 0).all()
    assert (gradient != 0).all()


def test_padding_changes_no_logit():
    network = SpikingDactm(moved_network(), CHANNELS, generators(0)).eval()
    for name in BRANCHES:
        nn.init.ones_(network.read_outs[name].gate.alpha)
    padded = torch.cat([X, 9 * random(1, 2, 5, CHANNELS)], dim=2)
    mask = functional.pad(MASK, (0, 0, 0, 5))
    torch.testing.assert_close(network(padded, mask), network(X, MASK))


def test_a_silent_channel_or_trial_has_finite_statistics_and_gradients():
    x, network = X.clone(), moved_network()
    x[0, 0, :, 2] = x[0, 1] = 0
    standardised, drift = drift_statistics(x, MASK)
    assert not standardised[0, 0, :, 2].any()
    gradients = torch.autograd.grad(network(x, MASK).sum(), [*network.parameters()])
    assert all(each.isfinite().all() for each in (drift, *gradients))


def test_the_stem_reaches_four_bins_each_way():
    stem, changed = moved_network().stem, X.clone()
    changed[:, :, 0] += 1
    differs = (stem(changed, MASK) != stem(X, MASK)).any(dim=3)[0, 0]
    assert differs.tolist() == [True] * 5 + [False] * 4


def test_the_losses_and_the_tick_that_predicts():
    by_tick = torch.tensor([[2.0, 0, 0], [0, 9, 0], [1, 0, 0]])  # best; most certain; last
    logits, one_hot = by_tick[None, None], torch.tensor([[[1.0, 0, 0]]])
    each = nn.CrossEntropyLoss(reduction="none")(by_tick, torch.tensor([0, 0, 0]))
    for model in CtmModel, DactmModel:
        assert model.logits(logits)[0, 0].tolist() == [0, 9, 0]
    assert CtmModel.loss(logits, one_hot).item() == pytest.approx((each[0] + each[1]) / 2)
    assert DactmModel.loss(logits, one_hot).item() == pytest.approx(
        (each[2] + each[1] + each.mean()) / 3
    )


def test_neurons_leak_fire_and_reset_with_an_arctangent_for_a_gradient():
    # Their second potentials are 0.95, 1.14, 1.09 and 0.995.
    current = torch.tensor([0.5, 0.6, 1.1, 1.05], requires_grad=True)
    first, second = fire([current] * 2)
    assert (first.tolist(), second.tolist()) == ([0, 0, 1, 1], [0, 1, 1, 0])
    slopes = [1 / (1 + (math.pi * (each - 1)) ** 2) for each in current.tolist()]
    assert torch.autograd.grad(first.sum(), current)[0].tolist() == pytest.approx(slopes)


@pytest.mark.parametrize("drift", [True, False])
def test_with_its_gates_at_zero_the_spiking_model_is_the_one_it_starts_from(drift):
    source, day = [as_classes(easy_day(0))], as_classes(easy_day(1))
    settings = replace(SMALL, drift_fusion=drift, drift_context=drift)
    analog = DactmModel.fit(source, settings, CONTEXT)
    expected = analog.classify(day, CONTEXT)

    def with_gates(*opened):
        network = SpikingDactm(analog.network(CONTEXT), len(day.channels), generators(0, 1))
        for name in opened:
            nn.init.ones_(network.read_outs[name].gate.alpha)
        return SpikingModel(**vars(analog)).with_weights(network).classify(day, CONTEXT)

    np.testing.assert_array_equal(with_gates(), expected)
    for name in BRANCHES:
        assert (with_gates(name) != expected).any()

    barely = SpikingSettings(spiking_steps=3, spiking_rate=1e-9, trials=8)
    model = warm_start.fit(analog, source, barely, CONTEXT)
    np.testing.assert_allclose(model.classify(day, CONTEXT), expected, atol=1e-5)


def test_spike_rates_are_shares_of_neurons_and_timesteps():
    source = [as_classes(easy_day(0))]
    analog = DactmModel.fit(source, SMALL, CONTEXT)
    model = warm_start.fit(analog, source, SpikingSettings(spiking_steps=5, trials=8), CONTEXT)
    network = model.network(CONTEXT)
    beside = [getattr(network.analog.machine, name).current for name in BRANCHES[1:]]
    for _, norm in network.stem.second, *beside:
        norm.weight.zero_()  # Two of eight fire at both steps, and two at the second.
        norm.bias[:] = torch.tensor([2, 2, 0.7, 0.7, 0, 0, 0, 0])
    found = spike_rates(model.with_weights(network), source[0], CONTEXT)
    for name in BRANCHES:
        assert found[f"{name} spike rate"] == pytest.approx([6 / 16] * 2)
        assert (found[f"{name} gate"] > 0).all()


def test_each_augmentation_has_its_size_and_its_own_shape_in_time():
    def change(**size):
        sizes = Augmentation(**dict.fromkeys(vars(Augmentation()), 0) | size)
        return augmented(torch.ones(1, 400, 5, 50), sizes, generators(0))[0]

    gain, offset, dropped = change(gain_sd=0.3), change(offset_sd=0.5), change(dropped_share=0.2)
    assert all(torch.equal(each[:, 0], each[:, 4]) for each in (gain, offset, dropped))
    trend, noise = change(trend_sd=0.4) - 1, change(noise_sd=0.1)
    torch.testing.assert_close(trend, trend[:, 4:] * torch.linspace(-1, 1, 5)[:, None])
    found = gain.log().std(), offset.std(), 1 - dropped.mean(), trend[:, 0].std()
    assert found == pytest.approx([0.3, 0.5, 0.2, 0.4], rel=0.05)
    assert noise.var(dim=1).mean().sqrt() == pytest.approx(0.1, rel=0.05)
