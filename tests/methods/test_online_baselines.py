"""The Kalman filter, the LSTM, NDT2, LFADS and NoMAD, against independent values."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d
from support.methods import apply, resolved, trained
from support.tensors import fixed_normal
from torch import nn
from torch.distributions import MultivariateNormal, Normal, kl_divergence

from driftline.conformance.problem import SEEDS, SOURCE, TEST, easy_day, granted
from driftline.errors import DeclinedError
from driftline.methods.kalman import KalmanSettings
from driftline.methods.kalman import filter as kalman
from driftline.methods.lfads import LfadsSettings
from driftline.methods.lfads import network as lfads
from driftline.methods.ndt2 import Ndt2Settings
from driftline.methods.ndt2 import network as ndt2
from driftline.methods.nomad import align as nomad
from driftline.training import frontend, lstm, windows
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.losses import poisson
from driftline.training.optimiser import Adam
from driftline.training.streams import Streams


def streams():
    return Streams(SEEDS, "cpu", "test")


def test_the_steady_gain_is_the_limit_of_the_textbook_recursion():
    rng = np.random.default_rng(0)
    a, h, w = np.array([[0.9, 0.3], [-0.2, 0.7]]), rng.normal(size=(5, 2)), np.diag([0.1, 0.3])
    q, p = np.cov(rng.normal(size=(5, 20))), np.eye(2)
    for _ in range(200):
        p = a @ p @ a.T + w
        gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + q)
        p = p - gain @ h @ p
    np.testing.assert_allclose(kalman.steady_gain(a.T, w, h.T, q), gain.T, atol=1e-9)


def test_the_kalman_filter_finds_how_far_the_counts_lead():
    rng = np.random.default_rng(0)
    moves = gaussian_filter1d(rng.normal(size=(1000, 2)), 1, axis=0).astype(np.float32)
    day = replace(SOURCE, signal=moves @ rng.normal(size=(2, 12)) + rng.normal(0, 0.3, (1000, 12)))
    for lead in (0, 2, 4):
        late = replace(day, labels=np.roll(moves, lead, axis=0))
        assert kalman.fit([late], KalmanSettings(), Context(seeds=(0,))).info["lead"] == lead


def test_the_lstm_is_torchs():
    layers, x = Layers.from_bundle(trained("rnn", "zero-shot"), "cpu"), fixed_normal(2, 3, 9, 12)
    plain = nn.LSTM(12, layers["lstm.state"].shape[2], batch_first=True).requires_grad_(False)
    for parameter, name in zip(plain.parameters(), lstm.weight_names(), strict=True):
        parameter[:] = layers[name][1]
    expected = plain(x[1])[0] @ layers["out.weight"][1] + layers["out.bias"][1]
    torch.testing.assert_close(lstm.run(layers, x)[0][1], expected)


def test_decoupled_decay_is_adamw():
    ours, theirs = fixed_normal(2, 3), fixed_normal(2, 3).requires_grad_()
    optimisers = (
        Adam([ours], 0.1, 0.5, decoupled=True),
        torch.optim.AdamW([theirs], 0.1, weight_decay=0.5),
    )
    for _ in range(3):
        optimisers[0].step(ours.pow(4).sum(dim=1))
        theirs.grad = 4 * theirs.detach() ** 3
        optimisers[1].step()
    torch.testing.assert_close(ours, theirs)


def test_crops_end_on_chosen_bins_and_never_reach_across_a_gap():
    day, bins = easy_day(0, 40), np.arange(1.0, 41)[:, None]
    crops = windows.Crops([day], [[bins]], [np.isin(np.arange(40), [1, 22, 26, 39])], 3, "cpu")
    drawn = {tuple(each) for each in crops.draw(streams(), 50)[0][0, ..., 0].tolist()}
    assert drawn == {(0, 1, 2), (0, 26, 27), (38, 39, 40)}


def test_the_poisson_loss_on_hidden_counts():
    log_rates, counts = fixed_normal(2, 5, 3), fixed_normal(2, 5, 3).flip(1).abs().round()
    hidden = fixed_normal(2, 5, 1) > 0
    expected = nn.functional.poisson_nll_loss(*(x[1, hidden[1, :, 0]] for x in (log_rates, counts)))
    torch.testing.assert_close(poisson(log_rates, counts, hidden)[1], expected)


def test_ndt2s_block_is_torchs_and_a_hidden_token_shows_nothing():
    settings = Ndt2Settings(width=8, heads=2, patch=4, encoder_layers=1)
    layers, x = ndt2.initial(settings, 3, 7, 2, streams()), fixed_normal(2, 5, 3, 7)
    network, own = ndt2.Network(layers, 2), {name: each[1] for name, each in layers.items()}
    plain = nn.TransformerEncoderLayer(8, 2, 16, 0, batch_first=True, norm_first=True)
    names = {"self_attn.in_proj_": ["query", "key_value"], "self_attn.out_proj.": ["mix"]}
    for theirs, ours in (names | {"linear1.": ["feed.0"], "linear2.": ["feed.1"]}).items():
        for part in ("weight", "bias"):
            joined = torch.cat([own[f"encoder0.{name}.{part}"].T for name in ours])
            plain.state_dict()[theirs + part][:] = joined.squeeze(1)
    patches = [x[1, ..., :4] @ own["embed.weight"][:4], x[1, ..., 4:] @ own["embed.weight"][4:7]]
    tokens = (
        torch.stack(patches, 2)
        + own["embed.bias"]
        + own["space"]
        + own["time"][:, None]
        + own["day"]
    )
    later = torch.arange(6)[:, None] // 2 < torch.arange(6) // 2
    expected = plain(tokens.flatten(1, 2), later)
    torch.testing.assert_close(network.encode(x, layers["day"])[1], expected)

    hidden, other = (torch.arange(6) == 2)[:, None].expand(2, 5, -1, -1), x.clone()
    other[:, :, 1, :4] = 9
    assert torch.equal(*(network.encode(each, layers["day"], hidden) for each in (x, other)))


def test_lfads_gru_and_kl():
    layers = lfads.initial(LfadsSettings(read_in=3, width=4), 12, 2, streams())
    cell, x, state = (
        nn.GRUCell(3, 4).requires_grad_(False),
        fixed_normal(2, 5, 3),
        fixed_normal(2, 5, 4),
    )
    cell.weight_ih[:], cell.weight_hh[:] = (
        layers[f"forward.{n}.weight"][1].T for n in ("input", "state")
    )
    cell.bias_ih[:], cell.bias_hh[:] = (
        layers[f"forward.{n}.bias"][1, 0] for n in ("input", "state")
    )
    torch.testing.assert_close(lfads.gru(layers, "forward", x, state)[1], cell(x[1], state[1]))
    posterior = Normal(state[1, :, :2], (state[1, :, 2:] / 2).exp())
    expected = kl_divergence(posterior, Normal(0.0, 0.1**0.5)).sum(dim=1).mean()
    torch.testing.assert_close(lfads.kl_from_prior(state)[1], expected)


def test_nomads_kl_is_that_of_two_full_gaussians():
    a = fixed_normal(2, 30, 4, 3)
    b = 1 + a.flip(1) @ fixed_normal(3, 3)
    p, q = (
        MultivariateNormal(rows.mean(0), rows.T.cov(correction=0) + nomad.JITTER * torch.eye(3))
        for rows in (a[1].flatten(0, 1), b[1].flatten(0, 1))
    )
    found = nomad.kl_between(nomad.gaussian(a), nomad.gaussian(b))[1]
    torch.testing.assert_close(found, kl_divergence(p, q), rtol=1e-3, atol=0)


def test_nomad_starts_as_rescaling_and_leaves_the_recurrent_parts_and_the_filter():
    run, source, adapt, context = resolved("nomad", "unlabelled")
    day = granted("unlabelled")
    still = adapt(source, day, replace(run.adapt_settings, adapt_rate=1e-12), context)
    rescaled = frontend.scaled_on(source, [day])
    np.testing.assert_allclose(
        *(apply(run.method.predict, m, TEST) for m in (still, rescaled)), atol=1e-3
    )
    adapted = adapt(source, day, run.adapt_settings, context)
    changed = {
        k.split(".")[0]
        for k, v in source.arrays.items()
        if not np.array_equal(v, adapted.arrays[k])
    }
    assert changed == {
        "input_centre",
        "input_scale",
        "layers/read_in",
        "layers/factors",
        "layers/log_rates",
    }


def test_a_poisson_model_declines_a_signal_that_is_no_count():
    day = replace(SOURCE, signal=SOURCE.signal - 20.0)
    with pytest.raises(DeclinedError, match="below zero"):
        frontend.counts(trained("lfads", "zero-shot"), day)
