"""Eq. 2 to 20 of UnSPC, against plain transcriptions that take one sample at a time.

Eq. 1, 4, 5 and 15 serve other methods too, so they are tested with `driftline.training`.
"""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from support.equations import mean_error, plain_flc, plain_mmd
from support.tensors import as_torch_modules, generators, normal

from driftline.context import Context
from driftline.methods.rpd.train import ChannelMask, pretraining_loss
from driftline.methods.unspc import RefineSettings
from driftline.methods.unspc.adapt import BinDomains
from driftline.methods.unspc.cycling import Batch, adaptation_loss, generalisation_loss
from driftline.methods.unspc.selection import pseudo_label, reliable_count, select
from driftline.nn import MLP
from driftline.nn.lengths import Lengths
from driftline.training.mean_teacher import MeanTeacher
from driftline.training.stack import Samples

SAMPLES, CHANNELS = 12, 6
WIDTHS = CHANNELS, 16, 12, 8, 2
# All different, so that a weight on the wrong term shows.
WEIGHTS = RefineSettings(alpha=0.7, beta=0.3, eta=1.9, phi=1.3, rank_decay=2.0)
MEMBERS = pytest.mark.parametrize("member", [0, 1])


def mask(x):
    return x * torch.tensor([1.0, 0, 1, 1, 0, 1])


class FixedMask(BinDomains):
    def __init__(self):
        self._mask = mask


@pytest.fixture
def pair():
    """With dropout off, and a teacher unlike its student."""
    pair = MeanTeacher(MLP(WIDTHS, generators(0, 1), 0.25).eval(), warm_up=0)
    pair.teacher.load_state_dict(MLP(WIDTHS, generators(2, 3)).state_dict())
    return pair


@pytest.fixture
def batch():
    x = [3 * normal(seed, 2, SAMPLES, CHANNELS) for seed in range(3)]
    y = [normal(seed, 2, SAMPLES, 2) for seed in (3, 4)]
    return Batch(x[0], y[:1], x[1:], y[1], normal(5, 2, SAMPLES).sigmoid())


@MEMBERS
def test_eq_2_3_6_and_7(pair, batch, member):
    x, y = batch.source[member], batch.source_labels[0][member]
    (f, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    cnd, mnd = mean_error(student(x), y), mean_error(student(mask(x)), y)
    tsc = mean_error(teacher(x), student(mask(x)))
    loss = pretraining_loss(pair, batch.source, mask(batch.source), *batch.source_labels, 0.7)
    torch.testing.assert_close(loss[member], 0.7 * (cnd + plain_flc(f(x), y)) + mnd + tsc)


@MEMBERS
def test_eq_8_to_11(pair, member):
    x, passes = 3 * normal(0, 40, CHANNELS), 5
    samples = Samples([x.numpy()], Context(seeds=(5, 6)))
    pair.student.train()
    pair.teacher.dropout.rng = generators(5, 6)
    labels, uncertainty = pseudo_label(pair, samples.chunks(40), samples.lengths, mask, passes)
    assert (pair.student.training, pair.teacher.training) == (True, False)

    (_, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    pair.teacher.train().dropout.rng = generators(5, 6)
    draws = [pair.teacher(x.expand(2, -1, -1))[member] for _ in range(passes)]
    with torch.no_grad():
        expected = teacher(x)
        mc = np.var(draws, axis=0).sum(axis=1)
        ic = sum((expected - other).norm(dim=1) ** 2 for other in (teacher(mask(x)), student(x)))
    torch.testing.assert_close(labels[member], expected)
    np.testing.assert_allclose(uncertainty[member], zscore(mc) + zscore(ic.numpy()), atol=1e-3)


@pytest.mark.parametrize(("cycle", "share"), [(0, 0.2), (1, 0.24), (10, 0.6), (25, 1.0)])
def test_eq_12_to_14(cycle, share):
    u, labels = normal(0, 2, 35), normal(1, 2, 35, 2)
    count = Lengths([reliable_count(35, cycle, WEIGHTS)] * 2, "cpu")
    reliable = select(labels, u, count, WEIGHTS.rank_decay)
    for member in range(2):
        values = u[member].tolist()
        tau = min(t for t in values if sum(v <= t for v in values) / 35 >= share)
        chosen = sorted((i for i in range(35) if values[i] <= tau), key=values.__getitem__)
        assert reliable.indices[member].tolist() == chosen
        assert torch.equal(reliable.labels[member], labels[member, chosen])
    ranks = np.arange(1, len(chosen) + 1)
    np.testing.assert_allclose(reliable.weights[1], np.exp(-2.0 * ranks / len(chosen)), rtol=1e-6)


@MEMBERS
def test_eq_16_to_20(pair, batch, member):
    tensors = batch.source, *batch.source_labels, *batch.target, batch.pseudo_labels, batch.weights
    xs, ys, xr, xt, yr, z = (each[member] for each in tensors)
    (f, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    on_source = 0.7 * (mean_error(student(xs), ys) + plain_flc(f(xs), ys))

    points = f(torch.cat([xs, xt])).detach()
    width = np.quantile(cdist(points[::4], points[1::4], "sqeuclidean"), 0.5, method="lower")
    eq_17 = on_source + 0.3 * mean_error(student(xr), yr, z) + 1.9 * plain_mmd(f(xs), f(xt), width)
    torch.testing.assert_close(adaptation_loss(pair, batch, FixedMask(), WEIGHTS)[member], eq_17)

    wmnd, tsct = mean_error(student(mask(xr)), yr, z), mean_error(teacher(xt), student(mask(xt)))
    eq_20 = on_source + 0.3 * wmnd + 1.3 * tsct
    torch.testing.assert_close(
        generalisation_loss(pair, batch, FixedMask(), WEIGHTS)[member], eq_20
    )


def test_masks_hide_exactly_c_channels_and_favour_none():
    hidden = (
        ChannelMask(96, RefineSettings().masked_share, generators(0, 1))(torch.ones(2, 5000, 96))
        == 0
    )
    assert (hidden.sum(dim=2) == 20).all()
    np.testing.assert_allclose(hidden.float().mean(dim=1), 20 / 96, atol=0.04)
