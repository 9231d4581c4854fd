"""The paper's equations against independent values, and the multi-task baselines."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from support.tensors import as_torch_linear, generators
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from driftline.conformance.problem import easy_day
from driftline.context import Context
from driftline.methods import orthoschema
from driftline.methods.multitask import (
    NetworkSettings,
    TransferSettings,
    adapt,
    losses,
    selection,
    train,
    weighting,
)
from driftline.methods.multitask.network import MultiTask
from driftline.methods.multitask.trials import Batch
from driftline.methods.rrr import model as rrr
from driftline.methods.scratch import ShotFilter

CONTEXT = Context(seeds=(0, 1))
WEIGHTS = {k: v for k, v in orthoschema.METHOD.defaults.items() if k.endswith("weight")}
selective = partial(TransferSettings, selective=True)
SMALL = NetworkSettings(**WEIGHTS, maps=6, width=10, steps=6, trials=4)
BACKBONES = pytest.mark.parametrize("backbone", ["rnn", "cnn", "mlp"])
LENGTHS = torch.tensor([9, 4, 7])
MASK = (torch.arange(9) < LENGTHS[:, None]).float()[None, :, :, None]


def random(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def network_of(backbone):
    """One filter over five units, with heads for three classes, two outputs and four days."""
    return MultiTask(1, 5, [3, 2], 4, replace(SMALL, backbone=backbone), generators(0))


def features_of(network, x, mask=MASK):
    return network(x, mask, torch.zeros(x.shape[:2], dtype=torch.long))


def test_equations_1_to_3_are_torchs_own_layers_on_packed_trials():
    network, x = network_of("rnn"), random(1, 3, 9, 5)
    weights, seen = network.state_dict(), MASK[0, :, :, 0] > 0

    def normed(values):
        rows = functional.batch_norm(values[seen], None, None, training=True)
        return torch.zeros_like(values).index_put((seen,), functional.elu(rows))

    kernel = weights["spatial"][0, 0].T[:, None, :, None]  # one map spans all units, and one bin
    hidden = normed(functional.conv2d(x[0].mT[:, None], kernel)[:, :, 0].mT)
    for level in range(SMALL.depth):
        lstm = nn.LSTM(hidden.shape[2], SMALL.width // 2, batch_first=True, bidirectional=True)
        for name, parameter in lstm.named_parameters():
            kind, reverse = name.split("_l0")
            way = "backwards" if reverse else "forwards"
            parameter.data = weights[f"blocks.{level}.temporal.{way}.{kind}"][0]
        packed = pack_padded_sequence(hidden, LENGTHS, batch_first=True, enforce_sorted=False)
        hidden = normed(pad_packed_sequence(lstm(packed)[0], batch_first=True)[0])
    torch.testing.assert_close(features_of(network, x)[0], hidden, atol=1e-4, rtol=0)


def plain_orthogonality(trials):
    grams = [(unit := functional.normalize(each.T, dim=1)) @ unit.T for each in trials]
    return torch.linalg.matrix_norm(torch.stack(grams).mean(0) - torch.eye(trials.shape[2])) ** 2


def test_equation_4_and_its_gradient():
    features = (random(2, 3, 9, 5) * MASK).double().requires_grad_()
    ours, plain = losses.orthogonality(features), torch.stack([*map(plain_orthogonality, features)])
    torch.testing.assert_close(ours, plain)
    weights = torch.tensor([0.3, 2.0]).double()
    torch.testing.assert_close(*(torch.autograd.grad(v @ weights, features) for v in (ours, plain)))

    assert losses.orthogonality(7 * torch.eye(4)[None, None]).item() == pytest.approx(0)
    assert losses.orthogonality(torch.ones(1, 2, 6, 4)).item() == pytest.approx(4 * 3)


def batch_of(x, mask=MASK):
    classes = torch.tensor([[[0, 0, 1, 1], [0, 0, 0, 0], [1, 0, 0, 1.0]]])  # The second has none.
    series = torch.cat([random(1, 3, 9, 2, seed=1), MASK], dim=3)
    series = functional.pad(series, (0, 0, 0, x.shape[2] - 9))
    return Batch(x, mask, torch.zeros(1, 3), torch.tensor([[3, 0, 1]]), [classes, series])


def through(head, x):
    return as_torch_linear(head[-1], 0)(as_torch_linear(head[0], 0)(x).relu())


def test_equations_5_to_10():
    network, batch = network_of("mlp"), batch_of(random(1, 3, 9, 5))
    features = features_of(network, batch.x)
    trials = [each[:length] for each, length in zip(features[0], LENGTHS, strict=True)]
    means = torch.stack([each.mean(dim=0) for each in trials])
    truth = batch.labels[1][MASK[..., 0] > 0][:, :2]
    expected = [
        functional.cross_entropy(through(network.heads[0], means)[[0, 2]], torch.tensor([2, 0])),
        functional.mse_loss(through(network.heads[1], torch.cat(trials)), truth),
    ]
    found = losses.task_losses(network, features, batch, [True, False])
    torch.testing.assert_close(found[0], torch.stack(expected))
    of_days = functional.cross_entropy(through(network.identity_head, means), batch.days[0])
    torch.testing.assert_close(
        losses.identity_loss(network.identity_head, features, batch)[0], of_days
    )


@BACKBONES
def test_no_loss_depends_on_the_length_or_content_of_the_padding(backbone):
    network, x = network_of(backbone), random(1, 3, 9, 5)

    def all_losses(batch):
        features = features_of(network, batch.x, batch.mask)
        of_tasks = losses.task_losses(network, features, batch, [True, False])[0]
        of_days = losses.identity_loss(network.identity_head, features, batch)
        return torch.cat([of_tasks, of_days, losses.orthogonality(features)])

    longer, mask = (functional.pad(each, (0, 0, 0, 6)) for each in (x, MASK))
    noisy = torch.where(mask > 0, longer, 50 * random(1, 3, 15, 5, seed=2))
    torch.testing.assert_close(all_losses(batch_of(noisy, mask)), all_losses(batch_of(x)))


@pytest.mark.parametrize(("penalty", "retention"), [(1, 0.3), (0, 0.1), (2.5, 0.5), (1, 1)])
def test_equations_12_to_15(penalty, retention):
    network = network_of("rnn")
    of_classes, of_series, of_days = (
        np.abs(network.state_dict()[f"{head}.0.weight"][0].numpy()).mean(axis=1)
        for head in ("heads.0", "heads.1", "identity_head")
    )
    scores = (of_classes + of_series) / 2 - penalty * of_days
    settings = selective(identity_penalty=penalty, retention=retention)
    expected = scores >= np.percentile(scores, 100 - 100 * retention)
    assert selection.selected(network, settings)[0].tolist() == expected.tolist()


@BACKBONES
def test_fine_tuning_leaves_unselected_weights_and_their_optimiser_state_untouched(
    backbone, monkeypatch
):
    made = []

    class Watched(adapt.MaskedAdam):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            made.append(self)

    monkeypatch.setattr(adapt, "MaskedAdam", Watched)
    model = train.fit([easy_day(0), easy_day(3)], replace(SMALL, backbone=backbone), CONTEXT)
    settings = selective(adapt_steps=5, adapt_decay=0.5)
    adapted = adapt.adapt(model, easy_day(1), settings, CONTEXT)

    network = model.network(CONTEXT)
    before, after = network.state_dict(), adapted.network(CONTEXT).state_dict()
    kept = selection.selected(network, settings)
    assert kept.sum(dim=1).tolist() == [3, 3]
    names = {each: name for name, each in network.named_parameters()}
    masks = {names[each]: mask for each, mask in selection.masks(network, settings).items()}
    for name in before.keys() - {"spatial"}:
        may_change = masks.get(name, torch.tensor(0)).expand_as(before[name]) > 0
        assert torch.equal(after[name] != before[name], may_change), name
    read = "heads.0.0.weight"
    assert all(name.startswith(("blocks.1.", read)) for name in masks)
    assert torch.equal((after[read] != before[read]).any(dim=2), kept)
    (optimiser,) = made
    for moments in (*optimiser._means, *optimiser._squares):
        for moment, mask in zip(moments, masks.values(), strict=True):
            assert torch.equal(moment != 0, mask.expand_as(moment) > 0)


@pytest.mark.parametrize("backbone", ["cnn", "mlp"])
def test_the_selected_weights_make_the_selected_features_alone(backbone):
    network, x = network_of(backbone), random(1, 3, 9, 5)
    before, settings = features_of(network, x), selective()
    kept = selection.selected(network, settings)[0]
    for weight, mask in selection.masks(network, settings).items():
        weight.data += mask * random(*weight.shape)
    assert (features_of(network, x) != before).flatten(0, 2).any(dim=0).tolist() == kept.tolist()


def test_the_orthogonality_loss_decorrelates_the_features():
    day, found = easy_day(0), []
    for weight in (0, 1):
        model = train.fit([day], replace(SMALL, steps=150, orthogonality_weight=weight), CONTEXT)
        _, features = model.read(day, CONTEXT, lambda _, features, __: features)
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
    model = rrr.adapt(rrr.fit([day(0)], settings, CONTEXT), new, settings, CONTEXT)
    assert model.rank == 2
    x = np.column_stack([np.ones(1000), model.inputs(new)])[new.labelled]
    y = new.labels[new.labelled]
    fitted = x @ np.linalg.lstsq(x, y - y.mean(axis=0))[0]
    basis = np.linalg.qr(mixing.T)[0]
    decoded = model.predict(new, CONTEXT)[0, new.labelled] - y.mean(axis=0)
    assert np.abs(decoded - fitted @ basis @ basis.T).mean() < 0.03 * fitted.std()
