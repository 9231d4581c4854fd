"""Eq. 1 to 20 of UnSPC, against plain transcriptions that take one sample at a time."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist, pdist
from scipy.stats import zscore
from support.tensors import as_torch_modules, normal, streams
from torch import nn

from driftline.methods.rpd.pretrain import pretraining_loss
from driftline.methods.unspc import RefineSettings
from driftline.methods.unspc.refine import Batch, adaptation_loss, generalisation_loss
from driftline.methods.unspc.selection import pseudo_label, reliable_count, select
from driftline.training import losses
from driftline.training.context import Context
from driftline.training.mlp import Mlp
from driftline.training.optimiser import Adam, TeacherStudent
from driftline.training.settings import MlpSettings
from driftline.training.sizes import Sizes
from driftline.training.stack import Samples
from driftline.training.streams import ChannelMasks

SAMPLES, CHANNELS = 12, 6
NETWORK, WIDTHS = MlpSettings(), (CHANNELS, 16, 12, 8, 2)
# All different, so that a weight on the wrong term shows.
WEIGHTS = RefineSettings(alpha=0.7, beta=0.3, eta=1.9, phi=1.3, rank_decay=2.0)
MEMBERS = pytest.mark.parametrize("member", [0, 1])


def mask(x):
    return x * torch.tensor([1.0, 0, 1, 1, 0, 1])


@pytest.fixture
def pair():
    pair = TeacherStudent(Mlp.initial(WIDTHS, 0.25, streams(0, 1)), NETWORK, warm_up=0)
    pair.teacher = Mlp.initial(WIDTHS, 0.25, streams(2, 3))
    return pair


@pytest.fixture
def batch():
    x = [3 * normal(seed, 2, SAMPLES, CHANNELS) for seed in range(3)]
    y = [normal(seed, 2, SAMPLES, 2) for seed in (3, 4)]
    return Batch(x[0], y[0], x[1], y[1], normal(5, 2, SAMPLES).sigmoid(), x[2])


def mean_error(a, b, z=None):
    z = torch.ones(len(a)) if z is None else z
    return sum(z[i] * torch.dist(a[i], b[i]) ** 2 for i in range(len(a))) / len(a)


def distances(a, b):
    return (a[:, None] - b[None]).square().sum(-1)


def plain_flc(features, labels):
    d_features, d_labels = (
        nn.functional.batch_norm(
            distances(x, x).reshape(-1, 1), None, None, training=True, eps=1e-12
        )
        for x in (features, labels)
    )
    return (d_features - d_labels).square().mean()


def plain_mmd(a, b, width):
    def k(x, y):
        return sum(torch.exp(-distances(x, y) / (s * width)) for s in (0.25, 0.5, 1, 2, 4)).mean()

    return k(a, a) + k(b, b) - 2 * k(a, b)


def assert_same_value_and_gradient(fast, plain, inputs):
    torch.testing.assert_close(fast, plain)
    weights = torch.tensor([1.0, -2.5], dtype=fast.dtype)
    gradients = (torch.autograd.grad(each @ weights, inputs) for each in (fast, plain))
    torch.testing.assert_close(*gradients)


def test_eq_1_the_teacher_copies_then_averages():
    pair = TeacherStudent(Mlp.initial(WIDTHS, 0.25, streams(0)), NETWORK, warm_up=3)
    x, students = normal(0, 1, SAMPLES, CHANNELS), []
    for w in range(1, 9):
        pair.step(pair.student(x).square().mean(dim=(1, 2)))
        students.append(pair.student.weights[0].detach().clone())
        expected = students[-1] if w <= 3 else torch.stack(students[2:]).mean(dim=0)
        torch.testing.assert_close(pair.teacher.weights[0], expected)
    assert not torch.allclose(students[-1], pair.teacher.weights[0])


def test_eq_4_and_5_from_moments():
    features = (5 + normal(0, 2, 30, 8, dtype=torch.float64)).requires_grad_()
    labels = features.detach()[..., :2] + normal(1, 2, 30, 2)
    plain = torch.stack([plain_flc(f, y) for f, y in zip(features, labels, strict=True)])
    fast = losses.feature_label_consistency(features, labels)
    assert_same_value_and_gradient(fast, plain, [features])


def test_eq_4_is_finite_on_dead_features():
    features = torch.zeros(1, SAMPLES, 4, requires_grad=True)
    loss = losses.feature_label_consistency(features, normal(0, 1, SAMPLES, 2))
    assert torch.autograd.grad(loss.sum(), features)[0].isfinite().all()


@MEMBERS
def test_eq_2_3_6_and_7(pair, batch, member):
    x, y = batch.source[member], batch.source_labels[member]
    (f, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    cnd, mnd = mean_error(student(x), y), mean_error(student(mask(x)), y)
    tsc = mean_error(teacher(x), student(mask(x)))
    loss = pretraining_loss(pair, batch.source, mask(batch.source), batch.source_labels, 0.7, None)
    torch.testing.assert_close(loss[member], 0.7 * (cnd + plain_flc(f(x), y)) + mnd + tsc)


@MEMBERS
def test_eq_8_to_11(pair, member):
    x, passes = 3 * normal(0, 40, CHANNELS), 5
    samples = Samples([x.numpy()], Context(seeds=(5, 6)))
    labels, uncertainty = pseudo_label(pair, samples, mask, passes, streams(5, 6))

    (_, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    same_noise = streams(5, 6)
    draws = [pair.teacher(x.expand(2, -1, -1), same_noise)[member] for _ in range(passes)]
    with torch.no_grad():
        expected = teacher(x)
        mc = np.var(draws, axis=0).sum(axis=1)
        ic = sum((expected - other).norm(dim=1) ** 2 for other in (teacher(mask(x)), student(x)))
    torch.testing.assert_close(labels[member], expected)
    np.testing.assert_allclose(uncertainty[member], zscore(mc) + zscore(ic.numpy()), atol=1e-3)


@pytest.mark.parametrize(("cycle", "share"), [(0, 0.2), (1, 0.24), (10, 0.6), (25, 1.0)])
def test_eq_12_to_14(cycle, share):
    u, labels = normal(0, 2, 35), normal(1, 2, 35, 2)
    count = Sizes([reliable_count(35, cycle, WEIGHTS)] * 2, "cpu")
    reliable = select(labels, u, count, WEIGHTS.rank_decay)
    for member in range(2):
        values = u[member].tolist()
        tau = min(t for t in values if sum(v <= t for v in values) / 35 >= share)
        chosen = sorted((i for i in range(35) if values[i] <= tau), key=values.__getitem__)
        assert reliable.indices[member].tolist() == chosen
        assert torch.equal(reliable.labels[member], labels[member, chosen])
    ranks = np.arange(1, len(chosen) + 1)
    np.testing.assert_allclose(reliable.weights[1], np.exp(-2.0 * ranks / len(chosen)), rtol=1e-6)


def test_eq_15_by_squaring():
    a = normal(0, 2, 20, 5, dtype=torch.float64).requires_grad_()
    b = (0.5 + normal(1, 2, 13, 5, dtype=torch.float64)).requires_grad_()
    width = torch.tensor([7.0, 11.0], dtype=torch.float64)
    plain = torch.stack([plain_mmd(*each) for each in zip(a, b, width, strict=True)])
    assert_same_value_and_gradient(losses.mmd(a, b, width), plain, [a, b])


def test_the_kernel_width_is_near_the_median_of_all_pairs():
    points = normal(0, 1, 256, 32).relu()
    exact = np.median(pdist(points[0], "sqeuclidean"))
    assert losses.median_squared_distance(points).item() == pytest.approx(exact, rel=0.1)


@MEMBERS
def test_eq_16_to_20(pair, batch, member):
    xs, ys, xr, yr, z, xt = (each[member] for each in batch)
    (f, student), (_, teacher) = (as_torch_modules(n, member) for n in (pair.student, pair.teacher))
    on_source = 0.7 * (mean_error(student(xs), ys) + plain_flc(f(xs), ys))

    points = f(torch.cat([xs, xt])).detach()
    width = np.quantile(cdist(points[::4], points[1::4], "sqeuclidean"), 0.5, method="lower")
    eq_17 = on_source + 0.3 * mean_error(student(xr), yr, z) + 1.9 * plain_mmd(f(xs), f(xt), width)
    torch.testing.assert_close(adaptation_loss(pair, batch, WEIGHTS, None)[member], eq_17)

    wmnd, tsct = mean_error(student(mask(xr)), yr, z), mean_error(teacher(xt), student(mask(xt)))
    eq_20 = on_source + 0.3 * wmnd + 1.3 * tsct
    torch.testing.assert_close(generalisation_loss(pair, batch, mask, WEIGHTS, None)[member], eq_20)


@MEMBERS
def test_stacked_adam_follows_torch(batch, member):
    network = Mlp.initial(WIDTHS, 0.25, streams(0, 1))
    _, alone = as_torch_modules(network, member)
    ours = Adam(network.parameters, 5e-3, 5e-4)
    theirs = torch.optim.Adam(alone.parameters(), 5e-3, weight_decay=5e-4)
    x, y = batch.source, batch.source_labels
    for _ in range(10):
        ours.step(losses.mean_squared_error(network(x), y))
        theirs.zero_grad()
        mean_error(alone(x[member]), y[member]).backward()
        theirs.step()
    torch.testing.assert_close(network(x)[member], alone(x[member]), atol=1e-4, rtol=0)


def test_dropout_has_its_rate_and_keeps_the_mean():
    factors = streams(0).dropout(0.25, 20_001, 11)
    assert factors.unique().tolist() == pytest.approx([0, 4 / 3])
    by_byte_of_a_draw = (factors.flatten()[:160_000] == 0).reshape(-1, 8).float().mean(dim=0)
    np.testing.assert_allclose(by_byte_of_a_draw, 0.25, atol=0.015)


def test_masks_hide_exactly_c_channels_and_favour_none():
    hidden = (
        ChannelMasks(streams(0, 1), 96, RefineSettings().masked_share)(torch.ones(2, 5000, 96)) == 0
    )
    assert (hidden.sum(dim=2) == 20).all()
    np.testing.assert_allclose(hidden.float().mean(dim=1), 20 / 96, atol=0.04)


def test_an_epoch_repeats_no_sample():
    batches = streams(0, 1).batches(50, 16)
    assert batches.shape == (3, 2, 16)
    assert [len(batches[:, member].unique()) for member in range(2)] == [48, 48]
