"""Stacking a module that no method has, with a buffer, against training each case alone."""

from dataclasses import dataclass

import numpy as np
from support.networks import CentringModel
from support.tensors import normal

from driftline.context import Context
from driftline.settings import Settings
from driftline.training import Adam, Case, Stackable
from driftline.training.losses import mean_squared_error

CONTEXT, LONG_DAY = Context(seeds=(0, 1)), 9


@dataclass(frozen=True, kw_only=True)
class Penalised(Settings):
    penalty: float


def prepare(model, day, penalty, context):
    x = day + normal(day, 48 if day == LONG_DAY else 24, 3).numpy()
    return Case(model, Penalised(penalty=penalty), {"x": x, "y": np.sin(x[:, :2])}, 8, len(x))


def train(stack):
    model, rng, (x, y) = stack.model, stack.rng, stack.samples.values()
    network = model.load(rng).train() if model.weights else model.build(rng)
    optimiser = Adam(network.parameters(), 0.01, epoch=stack.epoch)
    rows = rng.batches(x.lengths, stack.batch)
    for step in stack.epoch:
        outputs = network(x[rows[step]])
        size = stack.settings.penalty * outputs.abs().mean(dim=(1, 2))
        optimiser.minimise(mean_squared_error(outputs, y[rows[step]]) + size)
    return stack.unstack(network)


fit = Stackable(prepare, train, "fit")


def assert_together_as_alone(cases):
    together = fit.together([prepare(*case, CONTEXT) for case in cases], CONTEXT)
    for model, case in zip(together, cases, strict=True):
        alone = fit(*case, CONTEXT)
        assert (model.width, model.weights.keys()) == (alone.width, alone.weights.keys())
        for name, array in alone.weights.items():
            np.testing.assert_allclose(model.weights[name], array, atol=1e-5, err_msg=name)
    return together


def test_days_settings_and_widths_train_together_as_they_do_alone():
    narrow, wide = CentringModel(), CentringModel(width=6)
    cases = [(narrow, 1, 0.0), (wide, 1, 0.0), (narrow, 2, 0.0), (narrow, 1, 5.0)]
    assert len({prepare(*case, CONTEXT).shape for case in cases}) == 2
    first, _, other_day, penalised = (each.weights for each in assert_together_as_alone(cases))
    assert not np.allclose(first["mean"], other_day["mean"], atol=0.1)
    assert not np.allclose(first["head.weight"], penalised["head.weight"], atol=1e-3)


def test_each_case_starts_from_its_own_weights_and_buffers():
    starts = [fit(CentringModel(), day, 0.0, CONTEXT) for day in (1, 5)]
    first, second = assert_together_as_alone([(start, 2, 0.0) for start in starts])
    assert not np.allclose(first.weights["mean"], second.weights["mean"], atol=0.1)


def test_a_shorter_day_does_not_move_its_buffers_while_a_longer_one_trains():
    assert_together_as_alone([(CentringModel(), day, 0.0) for day in (1, LONG_DAY)])
