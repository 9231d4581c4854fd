"""The baselines' losses and algebra, against plain torch, scikit-learn and worked cases."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import ortho_group
from sklearn.decomposition import FactorAnalysis
from support.methods import apply, resolved, trained
from support.tensors import as_torch_modules, normal, streams
from torch import nn
from torch.nn.functional import cosine_similarity, cross_entropy, l1_loss, mse_loss

from driftline.bundle import Bundle
from driftline.conformance.problem import TEST, easy_day, granted, tuned_counts
from driftline.methods.adan import aligner as adan
from driftline.methods.adan import autoencoder
from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.cyclegan import aligner as cyclegan
from driftline.methods.lfda import LfdaSettings
from driftline.methods.lfda.train import drifted
from driftline.methods.sesa.align import speed_bands
from driftline.methods.stabiliser.factors import projection, rotation
from driftline.methods.wdgrl.align import critic_loss
from driftline.training.losses import info_nce
from driftline.training.mlp import Mlp

X, Y = normal(0, 2, 12, 6).abs(), normal(1, 2, 12, 6).abs()


def network(seed, *widths, elu=False):
    made = Mlp.initial(widths, 0, streams(seed, seed + 50), elu)
    for parameter in made.parameters:
        parameter.requires_grad_()
    return made


def plain(stacked):
    """Its second member."""
    layers = as_torch_modules(stacked, 1)[1]
    return nn.Sequential(
        *(nn.ELU() if stacked.elu and isinstance(x, nn.ReLU) else x for x in layers)
    )


def assert_same(ours, stacked, theirs, module):
    """In value, and in the gradient of the first layer."""
    torch.testing.assert_close(ours[1], theirs)
    (a,) = torch.autograd.grad(ours.sum(), stacked.weights[0], retain_graph=True)
    (b,) = torch.autograd.grad(theirs, module[0].weight, retain_graph=True)
    torch.testing.assert_close(a[1], b.T)
    assert b.abs().max() > 1e-5


def test_cyclegan_losses():
    old, new = (cyclegan.Side(network(n, 6, 6, 6, 6), network(n + 1, 6, 6, 6, 1)) for n in (0, 2))
    settings = AlignerSettings(cycle_weight=3, identity_weight=7)
    generating, judging = cyclegan.losses(old, new, X, Y, settings, None)
    g1, g2 = (plain(side.generator).append(nn.ReLU()) for side in (old, new))
    d1, d2, x, y, ones = (
        plain(old.discriminator),
        plain(new.discriminator),
        X[1],
        Y[1],
        torch.ones(12, 1),
    )
    expected = mse_loss(d1(g1(y)), ones) + mse_loss(d2(g2(x)), ones)
    expected += 3 * (l1_loss(g2(g1(y)), y) + l1_loss(g1(g2(x)), x))
    expected += 7 * (l1_loss(g1(x), x) + l1_loss(g2(y), y))
    assert_same(generating, old.generator, expected, g1)
    expected = sum(
        (mse_loss(d(real), ones) + mse_loss(d(fake.detach()), 0 * ones)) / 2
        for d, real, fake in [(d1, x, g1(y)), (d2, y, g2(x))]
    )
    assert_same(judging, new.discriminator, expected, d2)


def test_wdgrl_penalty_without_a_second_backward_pass():
    critic, mix = network(0, 6, 10, 1), normal(2, 2, 12, 1).sigmoid()
    h, x, y = plain(critic), X[1], Y[1]
    points = torch.cat([x, y, y + mix[1] * (x - y)]).requires_grad_()
    (slopes,) = torch.autograd.grad(h(points).sum(), points, create_graph=True)
    expected = 10 * (slopes.norm(dim=1) - 1).square().mean() - (h(x).mean() - h(y).mean())
    assert_same(critic_loss(critic, X, Y, mix, 10), critic, expected, h)


def test_adans_source_losses_use_an_lstm_over_four_bins():
    networks = autoencoder.Networks(
        network(0, 6, 5, 3, elu=True), network(1, 3, 5, 6, elu=True), network(2, 5, 8)
    )
    labels, encoder, lstm = (
        normal(3, 2, 3, 2),
        plain(networks.encoder),
        nn.LSTM(3, 2, batch_first=True),
    )
    weights, bias = networks.gates.weights[0][1].T, networks.gates.biases[0][1, 0]
    lstm.load_state_dict(
        {
            "weight_ih_l0": weights[:, :3],
            "weight_hh_l0": weights[:, 3:],
            "bias_ih_l0": bias,
            "bias_hh_l0": 0 * bias,
        }
    )
    in_time = X[1].reshape(3, 4, 6).flip(1)
    reconstruction, behaviour = autoencoder.losses(networks, X, labels)
    assert_same(
        behaviour, networks.encoder, mse_loss(lstm(encoder(in_time))[0][:, -1], labels[1]), encoder
    )
    expected = mse_loss(plain(networks.decoder)(encoder(in_time[:, -1])), in_time[:, -1])
    assert_same(reconstruction, networks.encoder, expected, encoder)


def test_one_gap_gives_both_of_adans_gradients():
    stacked = (
        network(0, 6, 6, 6, elu=True),
        network(1, 6, 5, 3, elu=True),
        network(2, 3, 5, 6, elu=True),
    )
    (g, encoder, decoder), noise = map(plain, stacked), normal(2, 2, 24, 6)
    old = l1_loss(decoder(encoder(X[1] + noise[1, :12])), X[1])
    new = (decoder(encoder(g(Y[1]) + noise[1, 12:])) - g(Y[1])).abs().mean()
    gap = adan.residual_gap(*stacked, X, Y, noise)
    assert_same(gap, stacked[1], old - new, encoder)
    assert_same(old.detach() - gap, stacked[0], new, g)


def test_the_stabiliser_finds_the_rotation_despite_unstable_channels():
    rng, turn = np.random.default_rng(0), ortho_group.rvs(4, random_state=0)
    reference = rng.normal(size=(40, 4))
    loadings = reference @ turn.T
    loadings[:8], loadings[8] = 3 * rng.normal(size=(8, 4)), 0
    np.testing.assert_allclose(rotation(reference, loadings, 0.72), turn, atol=1e-9)
    assert np.abs(rotation(reference, loadings, 1) - turn).max() > 0.05


def test_the_stabilisers_factors_are_scikit_learns():
    counts = tuned_counts(0)[0].astype(float)
    fitted = FactorAnalysis(2).fit(counts)
    ours = (counts - fitted.mean_) @ projection(fitted.components_.T, fitted.noise_variance_)
    np.testing.assert_allclose(ours, fitted.transform(counts), atol=1e-5)


def test_info_nce():
    features, terms = normal(0, 2, 8, 5), []
    for row in range(8):
        others = [other for other in range(8) if other != row]
        logits = cosine_similarity(features[1, row], features[1, others]) / 0.1
        terms.append(cross_entropy(logits, torch.tensor(others.index((row + 4) % 8))))
    torch.testing.assert_close(info_nce(features, 0.1)[1], torch.stack(terms).mean())


def test_lfda_drops_and_swaps_at_its_rates():
    x = torch.arange(1.0, 21).expand(2, 2000, 20)
    view = drifted(x, LfdaSettings(gain_sd=0, offset_sd=0), streams(0, 1))
    assert (view == 0).float().mean() == pytest.approx(0.2, abs=0.01)
    assert ((view != 0) & (view != x)).float().mean() == pytest.approx(0.05, abs=0.005)


def test_sesas_bands_are_the_sources_speed_quartiles():
    source, shots = (
        np.column_stack([-np.arange(8.0), np.zeros(8)]),
        np.array([[0, 9.0], [1, 0], [3, 4]]),
    )
    bands = [(old.tolist(), new.tolist()) for old, new in speed_bands(source, shots, 4)]
    assert bands == [([0, 1], [1]), ([4, 5], [2]), ([6, 7], [0])]


@pytest.mark.parametrize(
    ("name", "access"),
    [
        ("unspc", "unlabelled"),
        ("dadcf", "unlabelled"),
        ("wdgrl", "unlabelled"),
        ("sesa", "few-shot"),
        ("adan", "unlabelled"),
    ],
)
def test_a_diverged_seed_does_not_poison_the_others(name, access):
    run, source, adapt, context = resolved(name, access)
    arrays = {key: array.copy() for key, array in source.arrays.items()}
    for key in arrays:
        if "weight" in key:
            arrays[key][0] = np.nan
    model = adapt(Bundle(arrays, source.info), granted(access), run.adapt_settings, context)
    spoilt, sound = (apply(run.method.predict, each) for each in (model, trained(name, access)))
    assert np.isnan(spoilt[0]).all()
    np.testing.assert_array_equal(spoilt[1], sound[1])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cyclegan", {"epochs": 60}),
        ("adan", {"epochs": 200, "adapt_epochs": 30, "adapt_batch": 8}),
    ],
)
def test_the_aligners_on_raw_rates_undo_a_change_of_gain(name, settings):
    def weakened(day):
        return replace(day, signal=day.signal * np.tile(np.float32([0.4, 0.7]), 6))

    run, source, adapt, context = resolved(name, "unlabelled", **settings)
    given = [] if run.adaptation.serves_all_targets else [source]
    model = source | adapt(*given, weakened(easy_day(1)), run.adapt_settings, context)
    before, after = (
        np.square(apply(run.method.predict, each, weakened(TEST)) - TEST.labels)[
            :, TEST.labelled
        ].mean()
        for each in (source, model)
    )
    assert after < 0.6 * before
