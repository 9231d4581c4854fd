"""`steady`'s equations against values worked out apart, and its recovery from known drift."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from torch.distributions import MultivariateNormal, kl_divergence

from driftline.conformance.problem import easy_day, tuned_counts
from driftline.methods.steady import Realigning, SteadySettings, decode, network, realign, train
from driftline.methods.steady.rivals import Refining, refine
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.streams import Streams

CONTEXT = Context(seeds=(0,))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_noise_on_the_read_in_is_a_random_mix_of_the_channels():
    weight, x = torch.randn(6, 2), torch.randn(3, 6)
    layers = Layers({"read_in.weight": weight[None], "read_in.bias": torch.zeros(1, 1, 2)})
    sizes, noise = SteadySettings(mixing=0.5, lost_share=0), Streams([0], "cpu", "test")
    found = train.drifted_read_in(layers, x.expand(1, 40_000, -1, -1), sizes, noise)[0]
    expected = (x + x @ torch.randn(40_000, 6, 6) * 0.5 / 6**0.5) @ weight
    found, expected = found.flatten(1), expected.flatten(1)
    torch.testing.assert_close(found.mean(dim=0), expected.mean(dim=0), atol=0.06, rtol=0)
    torch.testing.assert_close(found.T.cov(), expected.T.cov(), atol=0.1, rtol=0.05)


def test_the_divergence_is_torchs():
    mean, root = torch.randn(1, 1, 3), torch.randn(1, 3, 5)
    ours = MultivariateNormal(mean[0, 0], root[0] @ root[0].T + 1e-3 * torch.eye(3))
    expected = 2 / 3 * kl_divergence(ours, MultivariateNormal(torch.zeros(3), torch.eye(3)))
    torch.testing.assert_close(realign.divergence(mean, root @ root.mT)[0], expected)


def test_tuning_is_ridge_regression_on_the_observed_bins():
    features, weights = torch.randn(1, 4, 50, 3), (torch.rand(1, 4, 50, 1) < 0.7).float()
    x, seen = features @ torch.randn(3, 2) + torch.randn(1, 4, 50, 2), weights[..., 0] > 0
    reference = Ridge(realign.FEATURE_RIDGE * seen.sum().item()).fit(features[seen], x[seen])
    slopes, noise = realign.regression(features, x, weights)
    np.testing.assert_allclose(slopes[0], reference.coef_, atol=1e-4)
    left = (x[seen].numpy() - reference.predict(features[seen])).var(axis=0)
    penalty = realign.FEATURE_RIDGE * np.square(reference.coef_).sum(axis=1)
    offset = x[seen].mean(dim=0).square().numpy()  # Inputs are taken to be centred.
    np.testing.assert_allclose(noise[0, :, 0], left + penalty + offset, atol=1e-4)


def test_retuning_is_the_least_squares_trade_between_the_shortfall_and_added_noise():
    weight, slopes, wanted = torch.randn(1, 7, 2), torch.randn(1, 7, 3), torch.randn(1, 3, 2)
    noise = torch.rand(1, 7, 1)
    change = realign.retuning(weight, slopes, noise, wanted).requires_grad_()
    missed = (slopes.mT @ (weight + change) - wanted).square().sum()
    added = ((noise + realign.NOISE_FLOOR) * change.square()).sum()
    (missed + realign.TUNING_RIDGE * added).backward()
    assert change.grad.abs().max() < 1e-4


@cache
def fitted():
    settings = SteadySettings(networks=2, steps=150, width=16, crop_ms=1500)
    return train.fit([day_with(0)], settings, CONTEXT)


def day_with(seed, changed=slice(0)):
    """The changed channels now record other units."""
    counts = tuned_counts(seed, 3000, channels=32)[0] // 6
    counts[:, changed] = np.roll(counts, 12, axis=1)[:, changed]
    names = tuple(map(str, range(32)))
    return replace(easy_day(seed, 3000), signal=counts.astype(np.uint8), channels=names)


@pytest.mark.parametrize("without", [{}, {"adapt_steps": 0}, {"retuning": 0}])
def test_each_step_of_adaptation_recovers_from_replaced_units(without):
    def score(**settings):
        new = replace(day_with(1, slice(10)), labels=None)
        model, test = (
            realign.adapt(fitted(), new, Realigning(**settings), CONTEXT),
            day_with(2, slice(10)),
        )
        return r2_score(
            test.labels[test.labelled], decode.predict(model, test, CONTEXT)[0, test.labelled]
        )

    assert score(**without) > score(adapt_steps=0, retuning=0) + 0.03


def test_restraint_keeps_the_read_in_near_the_fitted_one():
    def moved(restraint):
        settings = Realigning(restraint=restraint, retuning=0)
        model = realign.adapt(fitted(), day_with(1, slice(10)), settings, CONTEXT)
        now, then = (Layers.from_bundle(m, "cpu")["read_in.weight"] for m in (model, fitted()))
        share = (np.linalg.norm(now[0] - then[0]) / np.linalg.norm(then[0])) ** 2
        assert realign.moved(now, then)[0] == pytest.approx(share, rel=1e-4)
        return share

    assert 0 < 5 * moved(100) < moved(1) < moved(0)


def test_calibration_s_reads_nothing_later():
    day, settings = day_with(1), Realigning(calibration_s=30, adapt_steps=2)
    other = replace(day, signal=np.vstack([day.signal[:600], day_with(2).signal[600:]]))
    one, two = (realign.adapt(fitted(), each, settings, CONTEXT) for each in (day, other))
    np.testing.assert_equal(one.arrays, two.arrays)


def test_unspc_on_this_network_weighs_its_most_certain_bins_by_rank():
    teacher, x = Layers.from_bundle(fitted(), "cpu"), torch.randn(2, 4, 25, 32)
    x[:, 0] = 0  # No noise on the channels can change these, so they are the most certain.
    settings = Refining(first_share=0.2, share_step=0.05, rank_decay=2)
    noise = network.member_streams(fitted(), CONTEXT, "test")
    labels, weights = refine._pseudo_labels(teacher, teacher, x, 1, settings, noise)
    torch.testing.assert_close(labels, network.outputs(teacher, x))
    assert not weights[:, 1:].any()
    by_rank = weights[0, 0, :, 0].sort(descending=True).values
    np.testing.assert_allclose(by_rank, np.exp(-2 * np.arange(1, 26) / 25), rtol=1e-5)
