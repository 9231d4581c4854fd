"""Holds every registered method, in every access class, to the interface."""

import pkgutil
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from support import quick

from driftline.conformance import report
from driftline.conformance.checks import CHECKS, NotApplicableError, learns_an_easy_problem
from driftline.conformance.problem import SEEDS, SOURCE, TEST, Trained
from driftline.methods.registry import REGISTRY, load_method
from driftline.training.context import Context

# Where the shared small budgets are too small to learn anything.
ENOUGH = {"cyclegan": {"epochs": 30, "generator_rate": 0.01, "dropout": 0.05}}
ENOUGH |= {"steady-cyclegan": ENOUGH["cyclegan"]}
ENOUGH |= {"rnn": {"peak_rate": 0.03}, "ndt2": {"peak_rate": 0.01, "steps": 80}}
ENOUGH |= {name: {"peak_rate": 0.01, "steps": 100} for name in ("lstm", "taff", "dactm", "sdactm")}
ENOUGH |= {"ctm": {"peak_rate": 0.01, "steps": 200}}
# These two kinds have their own files.
FOR_EEG = [name for name in REGISTRY if load_method(name).extra == "eeg"]
CLASSIFIERS = [name for name in REGISTRY if not load_method(name).predict and name not in FOR_EEG]
# `stereotype` needs a class beside its target, so it is in test_few_shot.py.
METHODS = [name for name in REGISTRY if name not in ("stereotype", *CLASSIFIERS, *FOR_EEG)]
CASES = [(name, access) for name in METHODS for access in load_method(name).adapt]


def run_of(name, access, **settings):
    return report.run_of(quick(name, access=access, **ENOUGH.get(name, {}) | settings))


def resolved(name, access, **settings):
    """A run, its source model, its adapt function and the context for that."""
    run, context = run_of(name, access, **settings), Context(seeds=SEEDS, source=(SOURCE,))
    fit, adapt = (pkgutil.resolve_name(each.function) for each in (run.method.fit, run.adaptation))
    return run, fit([SOURCE], run.fit_settings, context), adapt, context


@cache
def checked(name, access):
    return Trained(run_of(name, access))


def trained(name, access):
    return checked(name, access).model


def apply(function, model, part=TEST, seeds=SEEDS):
    return pkgutil.resolve_name(function)(model, replace(part, labels=None), Context(seeds=seeds))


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
