"""Random draws with a seed axis."""

import numpy as np
import pytest
from support.tensors import generators

from driftline.nn import Generators
from driftline.nn.lengths import Lengths


def test_dropout_has_its_rate_and_keeps_the_mean():
    factors = generators(0).dropout_mask(0.25, 20_001, 11)
    assert factors.unique().tolist() == pytest.approx([0, 4 / 3])
    by_byte_of_a_draw = (factors.flatten()[:160_000] == 0).reshape(-1, 8).float().mean(dim=0)
    np.testing.assert_allclose(by_byte_of_a_draw, 0.25, atol=0.015)


def test_an_epoch_repeats_no_sample():
    batches = generators(0, 1).batches(50, 16)
    assert batches.shape == (3, 2, 16)
    assert [len(batches[:, member].unique()) for member in range(2)] == [48, 48]


def test_each_member_draws_evenly_from_its_own_samples():
    rng, lengths = Generators([0, 1], "cpu", "test", cases=2), Lengths([7, 7, 10, 10], "cpu")
    drawn, batches = rng.integers(lengths, 20_000), rng.batches(lengths, 1)
    for member, size in enumerate([7, 7, 10, 10]):
        np.testing.assert_allclose(np.bincount(drawn[member]) / 20_000, [1 / size] * size, rtol=0.1)
        assert sorted(batches[:size, member, 0].tolist()) == list(range(size))
