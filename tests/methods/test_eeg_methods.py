"""Holds every EEG method to the interface, and its equations to values worked out apart."""

import pkgutil
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest
import torch
from pyriemann.estimation import Covariances
from scipy.linalg import expm, fractional_matrix_power, logm
from sklearn.linear_model import LogisticRegression
from support.methods import FOR_EEG, run_of
from support.stages import resumed_after_every_epoch
from torch import nn
from torch.nn import functional

from driftline.bundle import Bundle
from driftline.context import Context
from driftline.errors import DeclinedError
from driftline.methods.backbones import BACKBONES, base, conformer, eegnet, gcram, hscnn, jeon
from driftline.methods.backbones.min2net import triplet_loss
from driftline.methods.backbones.model import reseed
from driftline.methods.registry import load_method
from driftline.methods.restl import Calibration, Disentangling, losses
from driftline.methods.restl import adapt as calibration
from driftline.models.storage import from_bundle, to_bundle
from driftline.part import Part
from driftline.preprocessing.waveforms import Epocher, unit_rms

CHANNELS = tuple(f"electrode {name}" for name in ("C3", "CZ", "C4", "PZ"))
RATE, LENGTH = 80, 200
ONE, TWO = Context(seeds=(1,)), Context(seeds=(0, 1))
NETWORKS = [name for name in FOR_EEG if load_method(name).trains]


def stretches(excerpts):
    starts = excerpts.shape[1] * np.arange(len(excerpts))
    spans = np.column_stack([starts, starts + excerpts.shape[1]])
    signal = (1e-5 * excerpts).reshape(-1, len(CHANNELS)).astype(np.float32)
    return Part(signal=signal, channels=CHANNELS, bin_s=1 / RATE, segments=spans, windows=spans)


def person(seed, trials=20):
    """A 10 Hz rhythm over noise: at C3 for one class, and at C4 for the other."""
    rng, classes = np.random.default_rng(seed), np.arange(trials) % 2
    excerpts, rest = rng.normal(size=(trials, LENGTH, 4)), rng.normal(size=(3, LENGTH, 4))
    rhythm = 3 * np.sin(2 * np.pi * 10 * np.arange(LENGTH) / RATE)
    excerpts[np.arange(trials), :, 2 * classes] += rhythm
    part = replace(stretches(excerpts), rest=stretches(rest))
    return part.with_classes([*map(str, classes)], ["0", "1"])


SOURCES, NEW = [person(0), person(1)], person(2, trials=12)
UNLABELLED = replace(NEW, labels=None, classes=None, rest=None)


def quick_run(name, **settings):
    settings = (
        {"epochs": 6, "batch": 8, "learning_rate": 0.004} | settings if name in NETWORKS else {}
    )
    return run_of(name, next(iter(load_method(name).adapt)), **settings)


def fit(run, context, sources=SOURCES):
    return pkgutil.resolve_name(run.method.fit.function)(sources, run.fit_settings, context)


def adapt(run, model, context, rest=NEW.rest):
    if run.access != "rest":
        return model
    return pkgutil.resolve_name(run.adaptation.function)(model, rest, run.adapt_settings, context)


def classify(model, context=ONE, part=UNLABELLED):
    return model.classify(part, context)


@cache
def trained(name):
    run = quick_run(name)
    return adapt(run, fit(run, ONE), ONE)


@pytest.mark.parametrize("name", FOR_EEG)
class TestEveryMethod:
    def test_learns_an_easy_problem(self, name):
        chances = classify(trained(name))
        np.testing.assert_allclose(chances.sum(axis=2), 1, atol=1e-5)
        assert (chances.argmax(axis=2) == NEW.classes).mean() > 0.9

    def test_a_trial_is_read_alone_and_whatever_the_channels_order(self, name):
        start, stop = NEW.windows[3]
        signal = np.zeros_like(NEW.signal)
        signal[start:stop] = NEW.signal[start:stop, ::-1]
        found = classify(
            trained(name), part=replace(UNLABELLED, signal=signal, channels=CHANNELS[::-1])
        )
        np.testing.assert_allclose(found[:, 3], classify(trained(name))[:, 3], atol=1e-5)
        assert np.isfinite(found).all()  # The other trials are flat.

    def test_a_seed_alone_decides_its_result(self, name, tmp_path):
        run = quick_run(name, epochs=1)
        with torch.device("meta"):  # A tensor made without a device lands here, and cannot mix.
            to_bundle(adapt(run, fit(run, TWO), TWO)).save(tmp_path / "model")
            stored = from_bundle(run.method.classifier, Bundle.load(tmp_path / "model"))
            both = classify(stored, TWO)
        np.testing.assert_array_equal(both[1], classify(adapt(run, fit(run, ONE), ONE))[0])
        assert np.array_equal(*both) != run.method.trains


@pytest.mark.parametrize("name", NETWORKS)
def test_no_epoch_crosses_between_host_and_device(name, transfers):
    short, long = (quick_run(name, epochs=epochs, batch=64) for epochs in (1, 2))
    on_meta = replace(ONE, device="meta")
    assert transfers(fit, short, on_meta) == transfers(fit, long, on_meta) > 0


@pytest.mark.parametrize("name", ["eegnet", "eegnet-bcm", "eegnet-restl"])
def test_training_resumes_to_the_same_bytes(name, tmp_path, monkeypatch):
    run = quick_run(name, epochs=3)
    model, stops = resumed_after_every_epoch(
        lambda context: fit(run, context), tmp_path / "checkpoint", monkeypatch
    )
    assert stops == 3
    np.testing.assert_equal(model.weights, fit(run, TWO).weights)


@pytest.mark.parametrize(
    ("name", "backbone"), [*product(["eegnet-bcm", "eegnet-restl"], BACKBONES)]
)
def test_bcm_and_restl_go_over_any_backbone_and_heed_the_rest(name, backbone):
    run = quick_run(name, backbone=backbone, epochs=1, batch=32)
    model = fit(run, ONE)
    before = {key: array.copy() for key, array in model.weights.items()}
    one, other = (classify(adapt(run, model, ONE, each.rest)) for each in SOURCES)
    assert np.isfinite(one).all()
    assert not np.array_equal(one, other)
    np.testing.assert_equal(model.weights, before, err_msg="adapt changed the shared fit")


def test_the_epoch_that_validates_best_is_kept():
    """Validation has the wrong labels, so every epoch after the first is worse."""
    sources = [replace(p, classes=np.r_[p.classes[:16], 1 - p.classes[16:]]) for p in SOURCES]
    short, long = (fit(quick_run("eegnet", epochs=n, anneal=False), ONE, sources) for n in (4, 8))
    np.testing.assert_equal(short.weights, long.weights)
    last = fit(quick_run("eegnet", anneal=False, validation_share=0), ONE, sources)
    assert last.weights["0.stem.1.num_batches_tracked"] == 6 * 5


def test_unfit_problems_are_declined():
    with pytest.raises(DeclinedError, match=r"a window of 0\.5 s is too short"):
        fit(quick_run("deepconvnet"), ONE, [replace(NEW, windows=NEW.windows[:, :1] + [0, 40])])
    with pytest.raises(DeclinedError, match="10-05 system, and A is none"):
        fit(quick_run("gcram"), ONE, [replace(NEW, channels=tuple("ABCD"))])
    with pytest.raises(DeclinedError, match="two classes"):
        fit(quick_run("eegnet"), ONE, [replace(NEW, classes=0 * NEW.classes)])


def test_short_rest_is_mirrored_and_long_rest_is_cut_from_its_end():
    signal, spans = np.arange(12, dtype=np.float32)[:, None], np.array([[0, 3], [3, 12]])
    rest = Part(signal=signal, channels=("a",), bin_s=1, segments=spans, windows=spans)
    epocher = Epocher(channels=("a",), length=4, rate_hz=1, classes=2)
    assert epocher.rests(rest)[:, 0].tolist() == [[0, 1, 2, 1], [4, 5, 6, 7], [8, 9, 10, 11]]


@pytest.fixture
def signal():
    torch.manual_seed(0)
    return torch.randn(6, 4, LENGTH, dtype=torch.float64)


def test_the_reordered_eegnet_is_the_textbook_one(signal):
    ours = eegnet.SpatialFirst(4, 41).double()
    ours.spatial.data[0] *= 9  # beyond the limit on its norm
    spatial = ours.spatial.renorm(2, 0, 1)[:, None, :, None]
    maps = functional.conv2d(signal[:, None], ours.temporal[:, None], padding=(0, 20))
    maps = functional.conv2d(
        functional.batch_norm(maps, None, None, training=True), spatial, groups=8
    )
    expected, found = (
        functional.batch_norm(each, None, None, training=True, eps=1e-12)
        for each in (maps[:, :, 0], ours(signal))
    )
    torch.testing.assert_close(found, expected)


def two_convolutions(layer, signal, padding=0):
    maps = functional.conv2d(signal[:, None], layer.temporal[:, None], padding=(0, padding))
    return functional.conv2d(maps, layer.spatial[..., None])[:, :, 0]


def test_merged_filters_are_the_two_in_turn(signal):
    layer = base.TemporalSpatial(4, 5, 9).double()
    torch.testing.assert_close(layer(signal), two_convolutions(layer, signal))


def test_an_hscnn_band_is_three_branches_on_that_band():
    band = hscnn.Band(base.Shape(CHANNELS, LENGTH, RATE, 2), (8, 13))
    inside, outside = (torch.sin(2 * np.pi * f * torch.arange(LENGTH) / RATE) for f in (10, 20))
    clean = inside.expand(1, 4, -1)
    expected = [
        two_convolutions(b, 2**0.5 * clean, b.temporal.shape[2] // 2) for b in band.branches
    ]
    torch.testing.assert_close(band(clean + outside), torch.cat(expected, 1), atol=1e-4, rtol=0)


def test_a_conformer_block_is_torchs_but_for_the_scale_of_its_scores():
    ours, tokens = conformer.Block().eval(), torch.randn(2, 7, 40)
    theirs = nn.TransformerEncoderLayer(40, 10, 160, 0, "gelu", batch_first=True, norm_first=True)
    scale = torch.ones(120).index_fill(0, torch.arange(40), (4 / 40) ** 0.5)
    theirs.self_attn.in_proj_weight.data = scale[:, None] * ours.projections[1].weight
    theirs.self_attn.in_proj_bias.data = scale * ours.projections[1].bias
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.merge, *ours.mlp[1::3]
    torch.testing.assert_close(ours(tokens), theirs(tokens))


def test_at_the_papers_rate_the_networks_have_its_sizes():
    shape = base.Shape(CHANNELS, 750, 250, 4)
    nets = eegnet.EEGNet(shape), conformer.Conformer(shape), gcram.Cram(shape)
    assert [shape.after(net.stem, net.body) for net in nets] == [(16, 23), (40, 44), (64, 1)]
    assert replace(shape, length=400).after(nets[2].stem) == (40, 29)


def test_gcrams_graph():
    near = np.array([[1 / 3, 1, 0], [1, 1 / 2, 1 / 2], [0, 1 / 2, 1 / 6]])  # 1/3 is below the mean
    root = np.diag(near.sum(axis=1) ** -0.5)
    np.testing.assert_allclose(gcram.adjacency(np.array([[0], [1.0], [3]])), root @ near @ root)
    c3, _, c4, _ = gcram.positions(CHANNELS)
    assert c3[0] < -0.05 < 0.05 < c4[0]


def test_jeons_estimate_and_its_reversed_gradient():
    found = jeon.jensen_shannon(torch.tensor([np.log(3)]), torch.tensor([-np.log(4)]))
    assert found.item() == pytest.approx(np.log(3 / 4) + np.log(4 / 5))
    x = torch.tensor(3.0, requires_grad=True)
    (y := jeon.reversed_gradient(x) ** 2).backward()
    assert (y.item(), x.grad.item()) == (9, -6)


def test_min2nets_triplets_are_torchs():
    points, classes = torch.randn(5, 3), [0, 0, 1, 1, 1]
    rows = [
        (a, p, n)
        for a, p, n in product(range(5), repeat=3)
        if a != p and classes[a] == classes[p] != classes[n]
    ]
    expected = functional.triplet_margin_loss(*points[torch.tensor(rows).T])
    assert triplet_loss(points, torch.tensor(classes)).item() == pytest.approx(
        expected.item(), abs=1e-4
    )


def test_bcm_takes_off_what_the_first_minute_of_rest_predicts(signal):
    run, model = quick_run("eegnet-bcm"), trained("eegnet-bcm")
    rest = stretches(np.random.default_rng(0).normal(size=(30, LENGTH, 4)))
    (net,) = adapt(run, model, ONE, rest).network(ONE)
    minute = torch.tensor(unit_rms(model.epocher.rests(rest)[:24]))
    baseline = net.baseline(net.features(minute).mean(dim=(0, 2)))
    expected = net.head(net.features(signal.float()) - baseline[:, None])
    torch.testing.assert_close(net(signal.float()), expected)


def test_restls_task_loss():
    prototypes = torch.tensor([[0.0, 0], [3, 4], [0, 1]])
    features, classes = torch.tensor([[0.0, 0], [3, 4], [3, 0]]), torch.tensor([0, 0, 1])
    own = ((0 + 5) / 2 + 4) / 2  # class 2 is absent
    hinges = [(0 + 0) / 2, (6 + 6 - 18**0.5) / 2, (2 + 5 - 10**0.5) / 2]
    assert losses.task_loss(features, prototypes, classes) == pytest.approx(own + np.mean(hinges))


def test_restls_subject_loss():
    task, rest = torch.tensor([[0.0], [1], [0.5]]), torch.tensor([[0.0], [0], [5]])
    in_task = 1 - 0.5 + 1
    at_rest = 0  # 0 − 5 + 1 is below it
    mixed = max((0 + 0 + 1 + 1 + 4.5) / 5 - (5 + 4 + 0.5 + 0.5) / 4 + 1, 0)
    people = torch.tensor([0, 0, 1])
    assert losses.subject_loss(task, rest, people) == pytest.approx((in_task + at_rest + mixed) / 3)
    mixed = (0 + 0 + 1 + 1 + 0.5) / 5 - (1 + 0 + 0.5 + 0.5) / 4 + 1
    assert losses.subject_loss(task, rest / 5, people) == pytest.approx((in_task + 0 + mixed) / 3)


def test_restls_whole_loss_and_its_prototypes_step(signal):
    rest, signal = torch.randn(2, 1, 4, LENGTH), signal.float()
    batch = base.Trials(signal, torch.tensor([0, 1] * 3), torch.tensor([0, 0, 1] * 2))
    model = replace(trained("eegnet-restl"), settings=Disentangling(prototype_rate=0.25))
    (net,) = model.network(ONE)
    net.rests = base.Rests([*rest])
    before, found, at_rest = (
        net.prototypes.clone(),
        *map(net.outputs, (signal, rest[batch.people, 0])),
    )
    expected = (
        functional.cross_entropy(found.logits, batch.classes)
        + 0.5 * losses.task_loss(found.task, before, batch.classes)
        + 0.05 * losses.subject_loss(found.subject, at_rest.subject, batch.people)
    )
    torch.testing.assert_close(net.loss(batch), expected)
    means = found.task.view(3, 2, -1).mean(dim=0)
    torch.testing.assert_close(net.prototypes, 0.75 * before + 0.25 * means)


@pytest.mark.parametrize("name", ["eegnet-restl", "conformer-restl"])
def test_synthesis_in_chunks_is_eq_5_solved_one_signal_at_a_time(name, signal):
    net = trained(name).network(ONE)[0].double()
    made = calibration.synthesised(net, 0, signal[:2], Calibration(synthesis_steps=12, chunk=3))
    assert made.classes.tolist() == [0, 1, 0, 1]
    for found, (rest, wanted) in zip(made.signal, product(signal[:2, None], (0, 1)), strict=True):
        optimiser = torch.optim.Adam([z := rest.clone().requires_grad_()], 5e-3)
        for _ in range(12):
            logits, f, g = net.outputs(z)
            d, strayed = torch.cdist(f, net.prototypes)[0], (g - net.outputs(rest).subject).norm()
            loss = (
                -logits.log_softmax(1)[0, wanted]
                + d[wanted]
                + (d[wanted] - d[1 - wanted] + 1).relu()
            )
            optimiser.zero_grad()
            (loss + 10 * torch.hypot(strayed, z.new_tensor(calibration.ROUNDED))).backward()
            optimiser.step()
        torch.testing.assert_close(found, z[0].detach())


@pytest.mark.parametrize("start", ["rest", "noise"])
def test_made_signals_take_on_their_class(start, signal):
    (net,) = trained("eegnet-restl").network(ONE)
    made = calibration.synthesised(net, 0, signal[:3].float(), Calibration(start_from=start))
    assert net(made.signal).argmax(dim=1).tolist() == made.classes.tolist()


@pytest.mark.parametrize("moments", [True, False])
def test_adaptation_is_eq_6(moments):
    model, settings = (
        trained("eegnet-restl"),
        Calibration(synthesis_steps=3, adapt_moments=moments),
    )
    (net,), (source,) = (model.network(ONE) for _ in range(2))
    rest = model.rests(NEW.rest, "cpu")
    made, optimiser = (
        calibration.synthesised(source, 1, rest, settings),
        torch.optim.Adam(net.requires_grad_().parameters(), 5e-5),
    )
    for each in net.train().modules():
        if isinstance(each, nn.BatchNorm1d):
            each.train(moments)
    for epoch in range(10):
        reseed(1, f"epoch {epoch}")
        rows = torch.randperm(len(made.signal))
        optimiser.zero_grad()
        functional.cross_entropy(net(made.signal[rows]), made.classes[rows]).backward()
        optimiser.step()
    (found,) = calibration.adapt(model, NEW.rest, settings, ONE).network(ONE)
    torch.testing.assert_close(found.state_dict(), net.state_dict())
    assert (found.head[1].weight - source.head[1].weight).abs().max() > 1e-4


def test_riemann_is_logistic_regression_on_the_logarithms_of_whitened_covariances():
    def covariances(part):
        return Covariances("oas").transform(part.signal.reshape(-1, LENGTH, 4).mT.astype(float))

    def features(part):
        at_rest = expm(np.mean([logm(1e10 * each) for each in covariances(part.rest)], axis=0))
        whitener = fractional_matrix_power(at_rest, -0.5)
        return [logm(whitener @ (1e10 * each) @ whitener).ravel() for each in covariances(part)]

    x, classes = np.vstack([*map(features, SOURCES)]), np.hstack([p.classes for p in SOURCES])
    expected = LogisticRegression().fit(x, classes).predict_proba(features(NEW))
    np.testing.assert_allclose(classify(trained("riemann"))[0], expected, atol=1e-3)
