"""That the training loops feed the right data to the equations, in the paper's order."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest
import torch

from driftline.conformance.problem import tuned_counts
from driftline.context import Context
from driftline.methods.rpd import RpdSettings
from driftline.methods.rpd import train as rpd
from driftline.methods.unspc import RefineSettings, cycling
from driftline.methods.unspc.adapt import adapt
from driftline.part import Part


def day(seed):
    counts, position = tuned_counts(seed, bins=100)
    whole = np.array([[0, 100]])
    channels, labels = tuple("abcdefghijkl"), position.astype(np.float32)
    return Part(
        signal=counts, channels=channels, bin_s=0.05, segments=whole, windows=whole, labels=labels
    )


SOURCE, NEW = day(0), day(1)
CONTEXT = Context(seeds=(0, 1), source=(SOURCE,))
PRETRAINING = RpdSettings(epochs=4, batch=25, warm_up=2, masked_share=0.25, alpha=0.7)


def spy(monkeypatch, module, *names):
    """A list that fills with (name, arguments, result) as these functions are called."""
    calls = []

    def recorded(name, function):
        def call(*arguments):
            if name.endswith("loss"):
                assert_dropout_is_on_in_the_student_alone(arguments[0])
            calls.append((name, arguments, function(*arguments)))
            return calls[-1][2]

        return call

    for name in names:
        monkeypatch.setattr(module, name, recorded(name, getattr(module, name)))
    return calls


def spy_on_cycling(monkeypatch, *names):
    calls = spy(monkeypatch, cycling, *names)
    for phases, epochs in cycling.PHASES.items():
        spied = [[getattr(cycling, loss.__name__) for loss in losses] for losses in epochs]
        monkeypatch.setitem(cycling.PHASES, phases, spied)
    return calls


def assert_dropout_is_on_in_the_student_alone(pair):
    assert (pair.student.dropout.training, pair.teacher.dropout.training) == (True, False)
    assert pair.student.dropout.p == PRETRAINING.dropout > 0


def rows_in(samples, table):
    """Where each sample stands in the table."""
    matches = (samples[:, None] == torch.as_tensor(table)).all(dim=2)
    assert (matches.sum(dim=1) == 1).all()
    return matches.int().argmax(dim=1)


def assert_is_the_teacher(model, pair):
    np.testing.assert_equal(
        model.weights, {k: v.numpy() for k, v in pair.teacher.state_dict().items()}
    )
    assert not torch.equal(pair.teacher.hidden[0].weight, pair.student.hidden[0].weight)


def test_pretraining_masks_its_batches_and_returns_the_teacher(monkeypatch):
    calls = spy(monkeypatch, rpd, "pretraining_loss")
    model = rpd.fit([SOURCE], PRETRAINING, CONTEXT)
    x, y = model.samples([SOURCE])
    seen = Counter()
    for _, (_, clean, masked, labels, alpha), _ in calls:
        rows = rows_in(clean[1], x)
        seen.update(rows.tolist())
        np.testing.assert_array_equal(labels[1], y[rows])
        assert ((masked == 0).sum(dim=2) == 3).all()
        assert torch.equal(masked[masked != 0], clean[masked != 0])
        assert alpha == 0.7
    assert seen == dict.fromkeys(range(100), 4)
    assert_is_the_teacher(model, calls[0][1][0])


@pytest.mark.parametrize(
    ("phases", "steps"), [("adaptation", "aaaa"), ("generalisation", "gggg"), ("joint", "agagagag")]
)
def test_the_ablations_of_cycling(monkeypatch, phases, steps):
    calls = spy_on_cycling(monkeypatch, "adaptation_loss", "generalisation_loss")
    settings = RefineSettings(cycles=1, batch=25, phases=phases)
    adapt(rpd.fit([SOURCE], PRETRAINING, CONTEXT), NEW, settings, CONTEXT)
    assert "".join(name[0] for name, *_ in calls) == steps
    assert (calls[0][1][1] is calls[1][1][1]) == (phases == "joint")  # one batch, and one step


def test_refinement_cycles_through_a_growing_set_of_the_most_certain_samples(monkeypatch):
    source_model = rpd.fit([SOURCE], PRETRAINING, CONTEXT)
    stages = ["pseudo_label", "select", "adaptation_loss", "generalisation_loss"]
    calls = spy_on_cycling(monkeypatch, *stages)
    model = adapt(source_model, NEW, RefineSettings(cycles=3, batch=25), CONTEXT)

    order = [(name, len(list(run))) for name, run in groupby(name for name, *_ in calls)]
    assert order == list(zip(stages, [1, 1, 4, 4], strict=True)) * 3
    (x, y), target = source_model.samples([SOURCE]), model.inputs(NEW)
    np.testing.assert_allclose(target.mean(axis=0), 0, atol=0.01)  # scaled on the new day
    for cycle, count in enumerate([20, 24, 28]):
        (_, _, (labels, uncertainty)), _, *steps = calls[10 * cycle : 10 * cycle + 10]
        ranks = uncertainty[1].argsort().argsort() + 1
        for name, (_, batch, domains, _), _ in steps:
            (source_labels,), (reliable, any_bins) = batch.source_labels, batch.target
            rows = rows_in(reliable[1], target)
            assert ranks[rows].max() <= count
            assert torch.equal(batch.pseudo_labels[1], labels[1, rows])
            assert batch.weights[1].tolist() == pytest.approx(
                (-0.1 * ranks[rows] / count).exp().tolist()
            )
            np.testing.assert_array_equal(source_labels[1], y[rows_in(batch.source[1], x)])
            assert ranks[rows_in(any_bins[1], target)].max() > count
            if name == "generalisation_loss":
                assert ((domains.mask(any_bins) == 0).sum(dim=2) == 3).all()
    assert_is_the_teacher(model, calls[0][1][0])
