"""The paper's equations against independent values, and the multi-task baselines."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from driftline.conformance.problem import easy_day
from driftline.methods.multitask import decode, losses, selection, train, transfer, weighting
from driftline.methods.multitask.network import Network, initial
from driftline.methods.multitask.trials import Batch
from driftline.methods.orthoschema import OrthoSettings, SelectiveSettings
from driftline.methods.rrr import reduced
from driftline.methods.scratch import ShotFilter
from driftline.training import frontend
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.lstm import GATES
from driftline.training.streams import Streams

CONTEXT = Context(seeds=(0, 1))
SMALL = OrthoSettings(maps=6, width=10, steps=6, trials=4)
BACKBONES = pytest.mark.parametrize("backbone", ["rnn", "cnn", "mlp"])
LENGTHS = torch.tensor([9, 4, 7])
INSIDE = (torch.arange(9) < LENGTHS[:, None]).float()[None, :, :, None]


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def network_of(backbone):
    heads = {"head0": 3, "head1": 2, "identity": 4}
    layers = initial(replace(SMALL, backbone=backbone), 1, 5, heads, Streams([0], "cpu", "test"))
    return Network(layers, backbone, SMALL.depth)


def features_of(network, x, inside=INSIDE):
    return network.features(x, inside, torch.zeros(x.shape[:2], dtype=torch.long), Layers())


def test_equations_1_to_3_are_torchs_own_layers_on_packed_trials():
    network, x = network_of("rnn"), random(1, 3, 9, 5)
    layers, seen = network.layers, INSIDE[0, :, :, 0] > 0

    def normed(values):
        rows = functional.batch_norm(values[seen], None, None, training=True)
        return torch.zeros_like(values).index_put((seen,), functional.elu(rows))

    kernel = layers["filter"][0, 0].T[:, None, :, None]  # one map spans all units, and one bin
    hidden = normed(functional.conv2d(x[0].mT[:, None], kernel)[:, :, 0].mT)
    for level in range(SMALL.depth):
        lstm = nn.LSTM(hidden.shape[2], SMALL.width // 2, batch_first=True, bidirectional=True)
        ours = [f"block{level}.{way}.{gate}" for way in ("forward", "backward") for gate in GATES]
        for parameter, name in zip(lstm.parameters(), ours, strict=True):
            parameter.data = layers[name][0]
        packed = pack_padded_sequence(hidden, LENGTHS, batch_first=True, enforce_sorted=False)
        hidden = normed(pad_packed_sequence(lstm(packed)[0], batch_first=True)[0])
    torch.testing.assert_close(features_of(network, x)[0], hidden, atol=1e-4, rtol=0)


def plain_orthogonality(trials):
    grams = [(unit := functional.normalize(each.T, dim=1)) @ unit.T for each in trials]
    return torch.linalg.matrix_norm(torch.stack(grams).mean(0) - torch.eye(trials.shape[2])) ** 2


def test_equation_4_and_its_gradient():
    features = (random(2, 3, 9, 5) * INSIDE).double().requires_grad_()
    ours, plain = losses.orthogonality(features), torch.stack([*map(plain_orthogonality, features)])
    torch.testing.assert_close(ours, plain)
    weights = torch.tensor([0.3, 2.0]).double()
    torch.testing.assert_close(*(torch.autograd.grad(v @ weights, features) for v in (ours, plain)))

    assert losses.orthogonality(7 * torch.eye(4)[None, None]).item() == pytest.approx(0)
    assert losses.orthogonality(torch.ones(1, 2, 6, 4)).item() == pytest.approx(4 * 3)


def batch_of(x, inside=INSIDE):
    classes = torch.tensor([[[0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 1.0]]])  # The second has none.
    series = torch.cat([random(1, 3, 9, 2, seed=1), INSIDE], dim=3)
    series = functional.pad(series, (0, 0, 0, x.shape[2] - 9))
    return Batch(x, inside, torch.zeros(1, 3), torch.tensor([[3, 0, 1]]), [classes, series])


def test_equations_5_to_10():
    network, batch = network_of("mlp"), batch_of(random(1, 3, 9, 5))
    layers, features = network.layers, features_of(network, batch.x)
    trials = [each[:length] for each, length in zip(features[0], LENGTHS, strict=True)]
    means = torch.stack([each.mean(dim=0) for each in trials])[None]
    truth = batch.labels[1][INSIDE[..., 0] > 0][:, :2]
    expected = [
        functional.cross_entropy(layers.mlp("head0", means)[0, [0, 2]], torch.tensor([2, 0])),
        functional.mse_loss(layers.mlp("head1", torch.cat(trials)[None])[0], truth),
    ]
    found = losses.task_losses(layers, features, batch, [True, False])
    torch.testing.assert_close(found[0], torch.stack(expected))
    of_days = functional.cross_entropy(layers.mlp("identity", means)[0], batch.days[0])
    torch.testing.assert_close(losses.identity_loss(layers, features, batch)[0], of_days)


@BACKBONES
def test_no_loss_depends_on_the_length_or_content_of_the_padding(backbone):
    network, x = network_of(backbone), random(1, 3, 9, 5)

    def all_losses(batch):
        features = features_of(network, batch.x, batch.inside)
        of_tasks = losses.task_losses(network.layers, features, batch, [True, False])[0]
        of_days = losses.identity_loss(network.layers, features, batch)
        return torch.cat([of_tasks, of_days, losses.orthogonality(features)])

    longer, inside = (functional.pad(each, (0, 0, 0, 6)) for each in (x, INSIDE))
    noisy = torch.where(inside > 0, longer, 50 * random(1, 3, 15, 5, seed=2))
    torch.testing.assert_close(all_losses(batch_of(noisy, inside)), all_losses(batch_of(x)))


@pytest.mark.parametrize(("penalty", "retention"), [(1, 0.3), (0, 0.1), (2.5, 0.5), (1, 1)])
def test_equations_12_to_15(penalty, retention):
    layers = network_of("rnn").layers
    sizes = {
        head: np.abs(layers[f"{head}.0.weight"][0].numpy()).mean(axis=1)
        for head in ("head0", "head1", "identity")
    }
    scores = (sizes["head0"] + sizes["head1"]) / 2 - penalty * sizes["identity"]
    settings = SelectiveSettings(identity_penalty=penalty, retention=retention)
    expected = scores >= np.percentile(scores, 100 - 100 * retention)
    assert selection.selected(layers, 2, settings)[0].tolist() == expected.tolist()


@BACKBONES
def test_fine_tuning_leaves_unselected_weights_and_their_optimiser_state_untouched(
    backbone, monkeypatch
):
    made = []

    class Watched(transfer.MaskedAdam):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

    monkeypatch.setattr(transfer, "MaskedAdam", Watched)
    model = train.fit([easy_day(0), easy_day(3)], replace(SMALL, backbone=backbone), CONTEXT)
    settings = SelectiveSettings(adapt_steps=5, adapt_decay=0.5)
    adapted = transfer.adapt(model, easy_day(1), settings, CONTEXT)

    before, after = (Layers.from_bundle(each, "cpu") for each in (model, adapted))
    kept = selection.selected(before, 1, settings)
    assert kept.sum(dim=1).tolist() == [3, 3]
    masks = selection.masks(Network.of(model, "cpu"), 1, settings)
    for name in before.keys() - {"filter"}:
        may_change = masks.get(name, torch.tensor(0)).expand_as(before[name]) > 0
        assert torch.equal(after[name] != before[name], may_change), name
    assert all(name.startswith(("block1.", "head0.0.weight")) for name in masks)
    assert torch.equal((after["head0.0.weight"] != before["head0.0.weight"]).any(dim=2), kept)
    (optimiser,) = made
    for moments in (*optimiser._means, *optimiser._squares):
        for moment, mask in zip(moments, masks.values(), strict=True):
            assert torch.equal(moment != 0, mask.expand_as(moment) > 0)


@pytest.mark.parametrize("backbone", ["cnn", "mlp"])
def test_the_selected_weights_make_the_selected_features_alone(backbone):
    network, x = network_of(backbone), random(1, 3, 9, 5)
    before, settings = features_of(network, x), SelectiveSettings()
    kept = selection.selected(network.layers, 2, settings)[0]
    for name, mask in selection.masks(network, 2, settings).items():
        network.layers[name] += mask * random(*network.layers[name].shape)
    assert (features_of(network, x) != before).flatten(0, 2).any(dim=0).tolist() == kept.tolist()


def test_the_orthogonality_loss_decorrelates_the_features():
    day, found = easy_day(0), []
    for weight in (0, 1):
        model = train.fit([day], replace(SMALL, steps=150, orthogonality_weight=weight), CONTEXT)
        _, features = decode.read(model, day, CONTEXT, lambda _, features, __: features)
        found.append(losses.orthogonality(torch.tensor(features)))
    assert (found[1] < found[0] / 2).all()


def test_uncertainty_weights_settle_at_the_inverse_of_each_loss():
    """κ·exp(−s)·L + s/2 is least where κ·exp(−s) = 1 / 2L."""
    weights = weighting.Uncertainty(torch.ones(1, 2), [True, False])
    assert weights.weights.tolist() == [[1, 0.5]]
    for _ in range(600):
        total = weights.total(torch.tensor([[0.1, 4.0]]))
    assert weights.weights[0].tolist() == pytest.approx([5, 0.125], rel=0.01)
    assert total.item() == pytest.approx(1, rel=0.01)


def test_gradnorm_balances_gradients_and_favours_the_slower_task():
    norms, remaining = torch.tensor([[1.0, 3.0]]), torch.tensor([[0.9, 0.3]])
    expected = abs(1 - 2 * 1.5**1.5) + abs(3 - 2 * 0.5**1.5)
    assert weighting.imbalance(norms, remaining).item() == pytest.approx(expected)

    shared, slopes = torch.ones(1, 1, requires_grad=True), torch.tensor([[1.0, 3.0]])
    weights = weighting.GradNorm(torch.ones(1, 2), slopes, [shared])
    for _ in range(300):
        weights.total(slopes * shared)
    assert weights.weights[0].tolist() == pytest.approx([1.5, 0.5], abs=0.05)


def test_rrr_finds_the_rank_and_drops_what_activity_cannot_predict():
    mixing, rng = np.array([[1, 0, 1, 2, 0], [0, 1, 1, -1, 3]]), np.random.default_rng(0)

    def day(seed):
        plain = easy_day(seed)
        labels = plain.labels @ mixing + rng.normal(0, 2, (1000, 5))
        return replace(plain, labels=labels.astype(np.float32))

    settings, new = ShotFilter(taps=1), day(1)
    model = reduced.adapt(reduced.fit([day(0)], settings, CONTEXT), new, settings, CONTEXT)
    assert model.info["rank"] == 2
    x = np.column_stack([np.ones(1000), frontend.inputs(model, new)])[new.labelled]
    y = new.labels[new.labelled]
    fitted = x @ np.linalg.lstsq(x, y - y.mean(axis=0))[0]
    basis = np.linalg.qr(mixing.T)[0]
    decoded = reduced.predict(model, new, CONTEXT)[0, new.labelled] - y.mean(axis=0)
    assert np.abs(decoded - fitted @ basis @ basis.T).mean() < 0.03 * fitted.std()
