"""Learning-rate schedules against their formulas, and loops that are stopped and resumed."""

import math

import pytest
import torch
from support.networks import Centring
from support.stages import CONTEXT, resumed_after_every_epoch
from support.tensors import generators

from driftline.context import Checkpoints, Context
from driftline.training import Adam, resumable
from driftline.training.loop import linear_decay, warm_up_cosine
from driftline.training.mean_teacher import MeanTeacher

FORMULAS = {
    warm_up_cosine: lambda t, n: (
        min((t + 1) / math.ceil(n / 20), 1) * (1 + math.cos(math.pi * t / n)) / 2
    ),
    linear_decay: lambda t, n: 1 - t / n,
}
SCHEDULES = pytest.mark.parametrize("schedule", FORMULAS)


def rates(schedule, steps, context=CONTEXT):
    """The learning rate at each step that the loop takes."""
    optimiser, other = Adam([torch.ones(2, 1)], 0.3), Adam([torch.ones(2, 1)], 0.7)
    found = []
    for _ in resumable(steps, context, optimiser, schedule=schedule, unscheduled=[other]):
        found.append(optimiser.param_groups[0]["lr"])
        assert other.param_groups[0]["lr"] == 0.7
    return found


@SCHEDULES
@pytest.mark.parametrize("steps", [1, 2, 20, 21, 100, 5000])
def test_a_schedule_follows_its_formula(schedule, steps):
    expected = [0.3 * FORMULAS[schedule](step, steps) for step in range(steps)]
    assert rates(schedule, steps) == pytest.approx(expected)


@SCHEDULES
@pytest.mark.parametrize("done", [1, 3, 5, 60, 100])
def test_a_resumed_schedule_goes_on_where_it_was(schedule, done):
    saved = []
    saving = Checkpoints({}, lambda states: saved.append(dict(states)), every_seconds=0)
    unbroken = rates(schedule, 100, Context(seeds=(0, 1), checkpoints=saving))
    kept = Checkpoints(saved[done - 1], lambda states: None, every_seconds=math.inf)
    assert rates(schedule, 100, Context(seeds=(0, 1), checkpoints=kept)) == unbroken[done:]
    assert unbroken == rates(schedule, 100)


def test_any_module_with_its_buffers_and_teacher_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    def train(context):
        rng, total = generators(0, 1), torch.zeros(2)
        pair = MeanTeacher(Centring(4, rng), warm_up=2)
        optimiser = Adam(pair.student.parameters(), 0.05)
        for _ in resumable(6, context, pair, optimiser, rng, total, schedule=warm_up_cosine):
            loss = pair.student(2 + rng.normal(8, 3)).square().mean(dim=(1, 2))
            optimiser.minimise(loss)
            pair.update()
            total += loss.detach()
        return pair.state_dict() | {"total": total}

    resumed, stops = resumed_after_every_epoch(train, tmp_path / "checkpoint", monkeypatch)
    assert stops == 6
    assert resumed["teacher.mean"].all()
    torch.testing.assert_close(resumed, train(CONTEXT), rtol=0, atol=0)
