"""SPINT's equations against torch's own layers, and its indifference to the units' order."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.interpolate import CubicSpline
from sklearn.metrics import r2_score
from support.methods import apply, run_of
from support.tensors import as_torch_linear, fixed_normal, generators, normal
from torch import nn

from driftline.conformance.problem import SEEDS, easy_day
from driftline.context import Context
from driftline.methods.spint import SpintSettings, train, units
from driftline.methods.spint.adapt import adapt
from driftline.methods.spint.model import Spint, drop_units

CONTEXT = Context(seeds=SEEDS)
SMALL = SpintSettings(width=12, heads=3, feed_forward=10, trial_points=6)


def linear(layer):
    return as_torch_linear(layer, 1)


def mlp(layers, depth, x):
    for index in range(depth):
        x = linear(layers[2 * index])(x.relu() if index else x)
    return x


def network_of(**settings):
    network = Spint(5, 4, replace(SMALL, **settings), generators(*SEEDS))
    for seed, each in enumerate(
        [*network.first_norm.parameters(), *network.second_norm.parameters()]
    ):
        each.data += normal(seed, 2, 1, 12) / 3
    return network.requires_grad_(False).eval()


def test_eq_1():
    network, trials = network_of(standardise=False), fixed_normal(2, 3, 7, 6)
    found = network.identities(trials, torch.arange(7))
    for unit in range(7):
        pooled = sum(mlp(network.phi, 3, trial[unit]) for trial in trials[1]) / 3
        torch.testing.assert_close(found[1, unit], mlp(network.psi, 3, pooled))


def test_the_ablations_codes():
    none, absolute = (
        network_of(identity=kind).identities(fixed_normal(2, 3, 2, 6), torch.tensor([0, 3]))
        for kind in ("none", "absolute")
    )
    slow, slower = 3 / 10_000**0.4, 3 / 10_000**0.8
    expected = [np.sin(3), np.cos(3), np.sin(slow), np.cos(slow), np.sin(slower)]
    np.testing.assert_allclose(absolute[0, 1], expected, atol=1e-6)
    assert not none.any()


def test_eq_2_and_3_equal_torchs_attention():
    def norm(layer, x):
        return nn.functional.layer_norm(x, [12], layer.weight[1, 0], layer.bias[1, 0])

    net, attention = network_of(), nn.MultiheadAttention(12, 3, batch_first=True)
    attention.requires_grad_(False).out_proj = linear(net.mix)
    attention.in_proj_weight[:] = torch.cat(
        [each[1].T for each in (net.query.weight, net.key, net.value.weight)]
    )
    attention.in_proj_bias[:] = torch.cat(
        [net.query.bias[1, 0], fixed_normal(12), net.value.bias[1, 0]]
    )
    x, identities = 5 * fixed_normal(2, 9, 5, 7), normal(1, 2, 7, 5)
    queries = mlp(net.read_in, 2, net.queries[1]).expand(9, -1, -1)
    keys = norm(net.first_norm, mlp(net.read_in, 2, x[1].mT + identities[1]))
    u = queries + attention(norm(net.first_norm, queries), keys, keys)[0]
    v = u + linear(net.narrow)(linear(net.widen)(norm(net.second_norm, u)).relu())
    torch.testing.assert_close(net(x, identities)[1], linear(net.head)(v)[..., 0])


def test_dynamic_dropout_has_one_rate_a_batch_and_zeroes_whole_units():
    rng, rates = generators(0), []
    for _ in range(200):
        z = drop_units(torch.ones(1, 50, 40, 3), 1.0, rng)
        assert (z == z[..., :1]).all()
        rates.append((z == 0).float().mean().item())
        assert rates[-1] > 0.95 or 1 - 1 / z.max().item() == pytest.approx(rates[-1], abs=0.05)
    np.testing.assert_allclose(np.quantile(rates, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.08)


def test_trials_are_resampled_by_a_cubic_spline():
    trial = np.random.default_rng(0).poisson(3, (9, 2))
    expected = CubicSpline(np.arange(9), trial)(np.linspace(0, 8, 30))
    np.testing.assert_allclose(units.resampled(trial, 30), expected, atol=1e-9)


def test_chunks_centre_on_the_populations_events():
    rng, events = np.random.default_rng(0), np.arange(40, 480, 55)
    drive = sum(np.exp(-((np.arange(500) - at) ** 2) / 18) for at in events)
    inputs = drive[:, None] * rng.uniform(1, 4, 12) + rng.normal(0, 0.3, (500, 12))
    day = replace(easy_day(0, 500), segments=np.array([[0, 500]]), windows=np.array([[0, 40]]))
    np.testing.assert_allclose(units.around_peaks(inputs, day).mean(axis=1), events, atol=1)


@pytest.mark.parametrize("marks", [True, False])
@pytest.mark.parametrize("standardise", [True, False])
def test_permuting_renaming_or_padding_the_units_changes_nothing(standardise, marks):
    run = run_of("spint", "unlabelled", steps=20, standardise=standardise)
    days = [replace(easy_day(seed, 400), has_trial_marks=marks) for seed in range(3)]
    model, order = (
        train.fit(days[:1], run.fit_settings, CONTEXT),
        np.random.default_rng(0).permutation(17),
    )

    def decoded(change):
        adapted = adapt(model, change(days[1]), run.adapt_settings, CONTEXT)
        return apply(adapted.predict, change(days[2]))

    def shuffled(day):
        signal = np.pad(day.signal, ((0, 0), (0, 5)))[:, order]
        return replace(day, signal=signal, channels=tuple(f"unit {i}" for i in range(17)))

    np.testing.assert_allclose(decoded(shuffled), decoded(lambda day: day), atol=1e-4)
    fewer = decoded(lambda day: replace(day, signal=day.signal[:, :5], channels=day.channels[:5]))
    assert np.abs(fewer - decoded(lambda day: day)).max() > 1e-3


def test_it_learns_units_that_differ_in_rate_and_finds_them_in_another_order():
    run = run_of("spint", "unlabelled", steps=150, peak_rate=0.005, most_dropped=0.1)
    source, *later = (
        replace(d, signal=d.signal + 5 * np.arange(12)) for d in (easy_day(i) for i in range(3))
    )
    calibration, test = (replace(day, signal=day.signal[:, ::-1]) for day in later)
    model = train.fit([source], run.fit_settings, CONTEXT)
    adapted = adapt(model, calibration, run.adapt_settings, CONTEXT)
    for predictions in apply(adapted.predict, test):
        assert r2_score(test.labels[test.labelled], predictions[test.labelled]) > 0.6


def test_adapting_changes_no_weight_and_honours_its_settings():
    run, day = run_of("spint", "unlabelled", steps=2), easy_day(1)
    fewer = replace(easy_day(2), signal=day.signal[:, :7], channels=tuple("abcdefg"))
    model = train.fit([easy_day(0), fewer], run.fit_settings, CONTEXT)
    before = {name: array.copy() for name, array in model.weights.items()}
    settings = replace(run.adapt_settings, population=0.5, calibration_trials=3)
    adapted = adapt(model, day, settings, CONTEXT)
    np.testing.assert_equal(adapted.weights, before)
    assert adapted.identities.shape[:2] == (2, 6)
    assert len(units.Units(day, model.settings, 0.5).trials(3)) == 3
    from_all = adapt(model, day, replace(settings, calibration_trials=50), CONTEXT)
    assert not np.allclose(from_all.identities, adapted.identities)


def test_short_segments_keep_their_even_chunks():
    spans = np.array([[0, 60], *([at, at + 18] for at in range(62, 480, 20))])
    day = replace(easy_day(0, 500), segments=spans, windows=np.r_[[[0, 40]], spans[1:]])
    inputs = np.exp(-((np.arange(500.0) - 30) ** 2) / 18)[:, None] * np.ones(12)
    np.testing.assert_array_equal(units.around_peaks(inputs, day), day.windows)
