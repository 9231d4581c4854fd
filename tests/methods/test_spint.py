"""SPINT's equations against torch's own layers, and its indifference to the units' order."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.interpolate import CubicSpline
from sklearn.metrics import r2_score
from support.methods import apply, run_of
from support.tensors import fixed_normal
from torch import nn

from driftline.conformance.problem import SEEDS, easy_day
from driftline.methods.spint import SpintSettings, decoder, network, train, units
from driftline.training.context import Context
from driftline.training.streams import Streams

CONTEXT = Context(seeds=SEEDS)
SMALL = SpintSettings(width=12, heads=3, feed_forward=10, trial_points=6)


def linear(layers, name):
    return lambda x: x @ layers[f"{name}.weight"][1] + layers[f"{name}.bias"][1, 0]


def mlp(layers, name, depth, x):
    for index in range(depth):
        x = linear(layers, f"{name}.{index}")(x.relu() if index else x)
    return x


@pytest.fixture
def layers():
    layers = network.initial(SMALL, 5, 4, Streams(SEEDS, "cpu", "test"))
    for name in [name for name in layers if "norm" in name]:
        layers[name] = layers[name] + fixed_normal(2, 1, 12) / 3
    return layers


def test_eq_1(layers):
    trials, info = fixed_normal(2, 3, 7, 6), {"identity": "context", "standardise": False}
    found = network.identities(layers, trials, torch.arange(7), info)
    for unit in range(7):
        pooled = sum(mlp(layers, "phi", 3, trial[unit]) for trial in trials[1]) / 3
        torch.testing.assert_close(found[1, unit], mlp(layers, "psi", 3, pooled))


def test_the_ablations_codes(layers):
    none, absolute = (
        network.identities(
            layers, fixed_normal(2, 3, 2, 6), torch.tensor([0, 3]), {"identity": kind}
        )
        for kind in ("none", "absolute")
    )
    slow, slower = 3 / 10_000**0.4, 3 / 10_000**0.8
    expected = [np.sin(3), np.cos(3), np.sin(slow), np.cos(slow), np.sin(slower)]
    np.testing.assert_allclose(absolute[0, 1], expected, atol=1e-6)
    assert not none.any()


def test_eq_3_equals_torchs_attention(layers):
    def norm(name, x):
        weight, bias = (layers[f"{name}.{part}"][1, 0] for part in ("weight", "bias"))
        return nn.functional.layer_norm(x, [12], weight, bias)

    attention = nn.MultiheadAttention(12, 3, batch_first=True).requires_grad_(False)
    attention.in_proj_weight[:] = torch.cat(
        [layers[f"{n}.weight"][1].T for n in ("query", "key", "value")]
    )
    attention.in_proj_bias[:] = torch.cat(
        [layers["query.bias"][1, 0], fixed_normal(12), layers["value.bias"][1, 0]]
    )
    attention.out_proj.weight[:], attention.out_proj.bias[:] = (
        layers["mix.weight"][1].T,
        layers["mix.bias"][1, 0],
    )
    z = 5 * fixed_normal(2, 9, 7, 5)
    queries = mlp(layers, "read_in", 2, layers["queries"][1]).expand(9, -1, -1)
    keys = norm("first_norm", mlp(layers, "read_in", 2, z[1]))
    u = queries + attention(norm("first_norm", queries), keys, keys)[0]
    v = u + linear(layers, "narrow")(linear(layers, "widen")(norm("second_norm", u)).relu())
    torch.testing.assert_close(network.attend(layers, z, 3)[1], linear(layers, "out")(v)[..., 0])


def test_dynamic_dropout_has_one_rate_a_batch_and_zeroes_whole_units():
    streams, rates = Streams([0], "cpu", "test"), []
    for _ in range(200):
        z = network.drop_units(torch.ones(1, 50, 40, 3), 1.0, streams)
        assert (z == z[..., :1]).all()
        rates.append((z == 0).float().mean().item())
        assert rates[-1] > 0.95 or 1 - 1 / z.max().item() == pytest.approx(rates[-1], abs=0.05)
    np.testing.assert_allclose(np.quantile(rates, [0.1, 0.5, 0.9]), [0.1, 0.5, 0.9], atol=0.08)


def test_trials_are_resampled_by_a_cubic_spline():
    piece = np.random.default_rng(0).poisson(3, (9, 2))
    expected = CubicSpline(np.arange(9), piece)(np.linspace(0, 8, 30))
    np.testing.assert_allclose(units.resampled(piece, 30), expected, atol=1e-9)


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
        adapted = decoder.adapt(model, change(days[1]), run.adapt_settings, CONTEXT)
        return apply(run.method.predict, adapted, change(days[2]))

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
    adapted = decoder.adapt(model, calibration, run.adapt_settings, CONTEXT)
    for predictions in apply(run.method.predict, adapted, test):
        assert r2_score(test.labels[test.labelled], predictions[test.labelled]) > 0.6


def test_adapting_changes_no_weight_and_honours_its_settings():
    run, day = run_of("spint", "unlabelled", steps=2), easy_day(1)
    fewer = replace(easy_day(2), signal=day.signal[:, :7], channels=tuple("abcdefg"))
    model = train.fit([easy_day(0), fewer], run.fit_settings, CONTEXT)
    settings = replace(run.adapt_settings, population=0.5, calibration_trials=3)
    adapted = decoder.adapt(model, day, settings, CONTEXT)
    assert all(adapted.arrays[name] is array for name, array in model.arrays.items())
    assert adapted.arrays["identities"].shape[:2] == (2, 6)
    assert len(units.trials(adapted, day, 3)) == 3


def test_short_segments_keep_their_even_chunks():
    spans = np.array([[0, 60], *([at, at + 18] for at in range(62, 480, 20))])
    day = replace(easy_day(0, 500), segments=spans, windows=np.r_[[[0, 40]], spans[1:]])
    inputs = np.exp(-((np.arange(500.0) - 30) ** 2) / 18)[:, None] * np.ones(12)
    np.testing.assert_array_equal(units.around_peaks(inputs, day), day.windows)
