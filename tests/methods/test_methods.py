"""Holds every registered method, in every access class, to the interface."""

from contextlib import suppress

import numpy as np
import pytest
import torch
from support.methods import (
    CLASSIFIERS,
    METHODS,
    checked,
    run_of,
)

from driftline.conformance.checks import CHECKS, NotApplicableError, learns_an_easy_problem
from driftline.conformance.problem import Trained
from driftline.methods.registry import load_method

CASES = [(name, access) for name in METHODS for access in load_method(name).adapt]


@pytest.mark.parametrize(("name", "access"), CASES + [(name, "zero-shot") for name in CLASSIFIERS])
class TestEveryMethod:
    def test_passes_the_checks_that_users_run(self, name, access):
        # These units differ only in their tuning, so test_spint.py has its own problem.
        skipped = [learns_an_easy_problem] * (name == "spint")
        for check in (each for each in CHECKS if each not in skipped):
            with suppress(NotApplicableError):
                check(checked(name, access))

    def test_does_what_it_declares(self, name, access):
        method, outputs = load_method(name), checked(name, access).outputs
        assert np.array_equal(*outputs) != method.trains
        assert bool(method.stream) == bool(method.causal and method.predict)
        assert method.predict or np.allclose(outputs.sum(axis=2), 1, atol=1e-5)

    def test_makes_every_tensor_on_the_device_it_is_given(self, name, access):
        with torch.device("meta"):  # A tensor made without a device lands here, and cannot mix.
            outputs = Trained(run_of(name, access)).outputs
        np.testing.assert_array_equal(outputs, checked(name, access).outputs)
