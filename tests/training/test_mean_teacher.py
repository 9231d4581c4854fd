"""UnSPC's Eq. 1, against the mean of the student's saved weights."""

import pytest
import torch
from support.networks import Centring
from support.tensors import generators, normal
from torch.nn.utils import parameters_to_vector

from driftline.nn import MLP
from driftline.training import Adam
from driftline.training.mean_teacher import MeanTeacher

X = 2 + normal(0, 2, 12, 3)


def steps(pair, count):
    optimiser = Adam(pair.student.parameters(), 5e-3, 5e-4)
    for step in range(1, count + 1):
        optimiser.minimise(pair.student(X).square().mean(dim=(1, 2)))
        pair.update()
        yield step


@pytest.mark.parametrize(
    "build",
    [lambda rng: MLP([3, 16, 12, 8, 2], rng, 0.25), lambda rng: Centring(4, rng)],
    ids=["mlp", "recurrent"],
)
def test_eq_1_the_teacher_copies_then_averages(build):
    pair, students = MeanTeacher(build(generators(0, 1)), warm_up=3), []
    for w in steps(pair, 8):
        students.append(parameters_to_vector(pair.student.parameters()).detach())
        expected = students[-1] if w <= 3 else torch.stack(students[2:]).mean(dim=0)
        torch.testing.assert_close(parameters_to_vector(pair.teacher.parameters()), expected)
    assert not torch.allclose(students[-1], parameters_to_vector(pair.teacher.parameters()))


def test_the_teacher_has_the_students_latest_buffers_and_does_not_train():
    pair = MeanTeacher(Centring(4, generators(0, 1)), warm_up=0)
    for w in steps(pair, 4):
        assert not pair.teacher(X + 9).requires_grad
        torch.testing.assert_close(pair.teacher.mean, (1 - 0.5**w) * X.mean(dim=1, keepdim=True))
