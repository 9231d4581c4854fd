"""Holds every registered method, in every access class, to the interface."""

import pkgutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from sklearn.metrics import r2_score
from support import quick, tuned_counts

from driftline.bundle import Bundle
from driftline.methods.interface import OnNewDay
from driftline.methods.registry import REGISTRY, load_method
from driftline.part import Part
from driftline.protocols.access import ACCESS
from driftline.settings import Settings
from driftline.study.runs import resolve_runs
from driftline.study.schema import Study
from driftline.study.validation import parse
from driftline.training.context import Context

SEEDS = (0, 1)
SHOTS = 15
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


def easy_day(seed, bins=1000):
    counts, position = tuned_counts(seed, bins)
    starts = np.arange(0, bins, 20)
    return Part(
        signal=counts.astype(np.uint8),
        channels=tuple(f"electrode {index}" for index in range(counts.shape[1])),
        bin_s=0.05,
        segments=np.array([[0, bins // 2], [bins // 2 + 5, bins]]),
        windows=np.column_stack([starts + 2, starts + 18]),
        labels=(10 + 3 * position).astype(np.float32),
    )


SOURCE, CALIBRATION, TEST = easy_day(0), easy_day(1), easy_day(2, bins=300)


def as_classes(part):
    """Whether each trial is mostly to the left or to the right."""
    sides = part.window_means(part.labels)[:, 0] > 10
    return part.with_classes([*map(str, sides)], ["False", "True"])


def fitted(run, source, context):
    method, first = run.method, []
    source = source if method.predict else as_classes(source)
    if start := method.starts_from:
        first = [pkgutil.resolve_name(start.function)([source], run.start_settings, context)]
    return pkgutil.resolve_name(method.fit.function)(*first, [source], run.fit_settings, context)


def handed(access):
    labels = CALIBRATION.labels.copy() if ACCESS[access].labels else None
    if ACCESS[access].labels == "shots":
        labels[CALIBRATION.windows[SHOTS, 0] :] = np.nan
    return replace(CALIBRATION, labels=labels)


def run_of(name, access, **settings):
    study = {
        "name": "conformance",
        "data": {"files": "none", "rest": "none", "targets": {"position": "none"}},
        "protocol": {"shots": SHOTS},
        "methods": [quick(name, access=access, **ENOUGH.get(name, {}) | settings)],
    }
    return resolve_runs(parse(Study, study))[0]


def resolved(name, access, **settings):
    """A run, its source model, its adapt function and the context for that."""
    run, context = run_of(name, access, **settings), Context(seeds=SEEDS, source=(SOURCE,))
    fit, adapt = (pkgutil.resolve_name(each.function) for each in (run.method.fit, run.adaptation))
    return run, fit([SOURCE], run.fit_settings, context), adapt, context


def train(name, access, seeds):
    run, context = run_of(name, access), Context(seeds=seeds)
    if run.adaptation is OnNewDay.REFIT:
        return fitted(run, handed(access), context)
    model = fitted(run, SOURCE, context)
    if run.adaptation is OnNewDay.KEEP:
        return model
    before = {key: array.copy() for key, array in model.arrays.items()}
    context = replace(context, source=(SOURCE,) if run.adaptation.needs_source else ())
    adapt = pkgutil.resolve_name(run.adaptation.function)
    if run.adaptation.serves_all_targets:
        context = replace(context, source=(replace(SOURCE, labels=None),))
        model |= adapt(handed("unlabelled"), run.adapt_settings, context)
        if read_out := run.adaptation.read_out:
            model |= pkgutil.resolve_name(read_out)(model, handed(access), Settings(), context)
        return model
    adapted = adapt(model, handed(access), run.adapt_settings, context)
    np.testing.assert_equal(model.arrays, before, err_msg="adapt changed the shared fit")
    return adapted


trained = cache(train)


def apply(function, model, part=TEST, seeds=SEEDS):
    return pkgutil.resolve_name(function)(model, replace(part, labels=None), Context(seeds=seeds))


def with_noise(part, bins):
    signal = part.signal.copy()
    signal[bins] = np.random.default_rng(0).integers(0, 200, signal[bins].shape)
    return replace(part, signal=signal)


@pytest.mark.parametrize(("name", "access"), CASES)
class TestEveryMethod:
    @pytest.fixture(autouse=True)
    def _trained(self, name, access):
        self.method, self.model = load_method(name), trained(name, access, SEEDS)
        self.predictions = apply(self.method.predict, self.model)

    def test_shapes(self):
        assert self.predictions.shape == (len(SEEDS), *TEST.labels.shape)
        assert np.isfinite(self.predictions).all()
        if self.method.features:
            features = apply(self.method.features, self.model)
            assert features.shape[:-1] == self.predictions.shape[:-1]

    def test_learns_an_easy_problem(self, name):
        if name == "spint":
            pytest.skip(
                "these units differ only in their tuning; test_spint.py has its own problem"
            )
        scored = TEST.labelled
        for predictions in self.predictions:
            assert r2_score(TEST.labels[scored], predictions[scored]) > 0.6

    def test_seeds_alone_decide_the_result(self, name, access):
        torch.manual_seed(123)
        np.random.seed(123)
        np.testing.assert_equal(train(name, access, SEEDS).arrays, self.model.arrays)
        assert np.array_equal(*self.predictions) != self.method.trains

    def test_a_seed_does_not_depend_on_those_stacked_with_it(self, name, access):
        in_other_company = apply(self.method.predict, train(name, access, (7, 1)), seeds=(7, 1))
        np.testing.assert_allclose(in_other_company[1], self.predictions[1], atol=1e-4)

    def test_save_and_load(self, tmp_path):
        self.model.save(tmp_path / "model")
        loaded = apply(self.method.predict, Bundle.load(tmp_path / "model"))
        np.testing.assert_array_equal(loaded, self.predictions)

    def test_causal_if_it_says_so(self):
        if not self.method.causal:
            pytest.skip("this method reads ahead, and says so")
        for now in (1, 90, 200):
            changed = apply(self.method.predict, self.model, with_noise(TEST, slice(now, None)))
            np.testing.assert_array_equal(changed[:, :now], self.predictions[:, :now])
            assert not np.array_equal(changed[:, now:], self.predictions[:, now:])

    def test_streaming_equals_the_batch(self):
        if not self.method.causal:
            pytest.skip("this method reads ahead, and says so")
        stream, part = pkgutil.resolve_name(self.method.stream), replace(TEST, labels=None)
        for start, stop in part.segments:
            step = stream(self.model, part.channels[::-1], part.bin_s, Context(seeds=SEEDS))
            streamed = np.stack([step(each[::-1]) for each in part.signal[start:stop]], axis=1)
            np.testing.assert_allclose(streamed, self.predictions[:, start:stop], atol=1e-4)
        with pytest.raises(ValueError, match="finite"):  # It would spoil every later bin.
            step(np.full(len(part.channels), np.nan))

    def test_reads_nothing_across_a_gap(self):
        # Statistics of the whole test part would fail this too: they would be covert adaptation.
        after_gap = TEST.segments[1, 0]
        changed = apply(self.method.predict, self.model, with_noise(TEST, slice(after_gap)))
        np.testing.assert_array_equal(changed[:, after_gap:], self.predictions[:, after_gap:])

    def test_makes_every_tensor_on_the_device_it_is_given(self, name, access):
        with torch.device("meta"):  # A tensor made without a device lands here, and cannot mix.
            predictions = apply(self.method.predict, train(name, access, SEEDS))
        np.testing.assert_array_equal(predictions, self.predictions)
