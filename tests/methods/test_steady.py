"""`steady`'s equations against values worked out apart, and its recovery from known drift."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from support.tensors import generators

from driftline.conformance.problem import easy_day, tuned_counts
from driftline.context import Context
from driftline.methods.steady import Realigning, SteadySettings, train
from driftline.methods.steady import adapt as realign
from driftline.methods.steady.model import Steady
from driftline.methods.steady.rivals import Refining
from driftline.methods.steady.rivals.unspc import CropDomains
from driftline.methods.unspc.selection import pseudo_label, select
from driftline.models.storage import to_bundle
from driftline.training.mean_teacher import MeanTeacher

CONTEXT = Context(seeds=(0,))


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_noise_on_the_read_in_is_a_random_mix_of_the_channels():
    weight, x = torch.randn(6, 2), torch.randn(3, 6)
    settings = SteadySettings(read_in=2, mixing=0.5, lost_share=0)
    network = Steady(6, [1], settings, generators(0)).requires_grad_(False)
    network.read_in.load_state_dict({"weight": weight[None], "bias": torch.zeros(1, 1, 2)})
    found = network.drifted_read_in(x.expand(1, 40_000, -1, -1))[0]
    expected = (x + x @ torch.randn(40_000, 6, 6) * 0.5 / 6**0.5) @ weight
    found, expected = found.flatten(1), expected.flatten(1)
    torch.testing.assert_close(found.mean(dim=0), expected.mean(dim=0), atol=0.06, rtol=0)
    torch.testing.assert_close(found.T.cov(), expected.T.cov(), atol=0.1, rtol=0.05)


def test_the_mismatch_is_the_divergence_of_the_observed_bins_from_the_standard_normal():
    states = torch.randn(1, 4, 50, 5) @ torch.randn(5, 3) + torch.randn(3)
    weights = (torch.rand(1, 4, 50, 1) < 0.7).float()
    seen = states[weights[..., 0] > 0]
    mean, covariance = seen.mean(dim=0), seen.T.cov(correction=0) + 1e-3 * torch.eye(3)
    expected = (covariance.trace() + mean @ mean - covariance.logdet() - 3) / 3
    torch.testing.assert_close(realign.mismatch(states, weights)[0], expected)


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
        return r2_score(test.labels[test.labelled], model.predict(test, CONTEXT)[0, test.labelled])

    assert score(**without) > score(adapt_steps=0, retuning=0) + 0.03


def test_restraint_keeps_the_read_in_near_the_fitted_one():
    def moved(restraint):
        settings = Realigning(restraint=restraint, retuning=0)
        model = realign.adapt(fitted(), day_with(1, slice(10)), settings, CONTEXT)
        now, then = (m.network(CONTEXT).read_in.weight for m in (model, fitted()))
        share = (np.linalg.norm(now[0] - then[0]) / np.linalg.norm(then[0])) ** 2
        assert realign.relative_change(now, then)[0] == pytest.approx(share, rel=1e-4)
        return share

    assert 0 < 5 * moved(100) < moved(1) < moved(0)


def test_calibration_s_reads_nothing_later():
    day, settings = day_with(1), Realigning(calibration_s=30, adapt_steps=2)
    other = replace(day, signal=np.vstack([day.signal[:600], day_with(2).signal[600:]]))
    one, two = (realign.adapt(fitted(), each, settings, CONTEXT) for each in (day, other))
    np.testing.assert_equal(to_bundle(one).arrays, to_bundle(two).arrays)


def test_unspc_on_this_network_weighs_its_most_certain_bins_by_rank():
    model, day = replace(fitted(), crop=25), replace(day_with(1), segments=np.array([[0, 100]]))
    settings = Refining(batch=4, first_share=0.2, share_step=0.05, rank_decay=2)
    domains = CropDomains(model, day, settings, replace(CONTEXT, source=(day_with(0),)))
    pair, (x,) = MeanTeacher(model.load(domains.rng), warm_up=0), domains.to_label()
    x.copy_(torch.randn(2, 4, 25, 32))
    x[:, 0] = 0  # No noise on the channels can change these, so they are the most certain.
    labels, uncertainty = pseudo_label(pair, [x], domains.lengths, domains.mask, settings.passes)
    reliable = select(labels, uncertainty, domains.counts[1], settings.rank_decay)
    (batch,) = domains.batches(labels, reliable)
    torch.testing.assert_close(batch.pseudo_labels, model.network(CONTEXT)(x))
    assert not batch.weights[:, 1:].any()
    expected = np.exp(-2 * np.arange(1, 26) / 25)
    np.testing.assert_allclose(reliable.weights[0], expected, rtol=1e-5)
    by_rank = batch.weights[0, 0].sort(descending=True).values
    # They average one over all 100 bins, so that the loss is a weighted mean.
    np.testing.assert_allclose(by_rank, 100 * expected / expected.sum(), rtol=1e-5)
