"""Holds every registered method, in every access class, to the interface."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.methods import CLASSIFIERS, METHODS, apply, checked, resolved, run_of, trained

from driftline.conformance.checks import CHECKS, NotApplicableError, learns_an_easy_problem
from driftline.conformance.problem import TEST, Trained, easy_day, granted
from driftline.methods.registry import load_method
from driftline.models.storage import from_bundle, to_bundle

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
        model = trained(name, access)
        assert hasattr(model, "predict") == bool(method.regressor)
        assert not method.streams or hasattr(model, "stream")
        assert method.regressor or np.allclose(outputs.sum(axis=2), 1, atol=1e-5)

    def test_makes_every_tensor_on_the_device_it_is_given(self, name, access):
        with torch.device("meta"):  # A tensor made without a device lands here, and cannot mix.
            outputs = Trained(run_of(name, access)).outputs
        np.testing.assert_array_equal(outputs, checked(name, access).outputs)


@pytest.mark.parametrize(
    ("name", "access"),
    [
        ("unspc", "unlabelled"),
        ("dadcf", "unlabelled"),
        ("wdgrl", "unlabelled"),
        ("sesa", "few-shot"),
        ("adan", "unlabelled"),
    ],
)
def test_a_diverged_seed_does_not_poison_the_others(name, access):
    run, source, adapt, context = resolved(name, access)
    arrays = {key: array.copy() for key, array in source.weights.items()}
    for key in arrays:
        if "weight" in key:
            arrays[key][0] = np.nan
    model = adapt(replace(source, weights=arrays), granted(access), run.adapt_settings, context)
    spoilt, sound = (apply(each.predict) for each in (model, trained(name, access)))
    assert np.isnan(spoilt[0]).all()
    np.testing.assert_array_equal(spoilt[1], sound[1])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        # At a higher rate, rounding alone decides whether the last epoch is a good one.
        ("cyclegan", {"epochs": 60, "generator_rate": 0.003}),
        ("adan", {"epochs": 200, "adapt_epochs": 30, "adapt_batch": 8}),
    ],
)
def test_the_aligners_on_raw_rates_undo_a_change_of_gain(name, settings):
    def weakened(day):
        return replace(day, signal=day.signal * np.tile(np.float32([0.4, 0.7]), 6))

    run, source, adapt, context = resolved(name, "unlabelled", **settings)
    given = [] if run.adaptation.serves_all_targets else [source]
    result = adapt(*given, weakened(easy_day(1)), run.adapt_settings, context)
    model = from_bundle(run.method.regressor, to_bundle(source) | to_bundle(result))
    before, after = (
        np.square(apply(each.predict, weakened(TEST)) - TEST.labels)[:, TEST.labelled].mean()
        for each in (source, model)
    )
    assert after < 0.6 * before
