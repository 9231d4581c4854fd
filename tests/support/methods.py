"""The registered methods at small budgets, trained once on the conformance problem."""

import pkgutil
from dataclasses import replace
from functools import cache

from driftline.conformance import report
from driftline.conformance.problem import SEEDS, SOURCE, TEST, Trained
from driftline.context import Context
from driftline.methods.registry import REGISTRY, load_method
from support import quick

# Where the shared small budgets are too small to learn anything.
ENOUGH = {"cyclegan": {"epochs": 30, "generator_rate": 0.01, "dropout": 0.05}}
ENOUGH |= {"steady-cyclegan": ENOUGH["cyclegan"]}
ENOUGH |= {"rnn": {"peak_rate": 0.03}, "ndt2": {"peak_rate": 0.01, "steps": 80}}
ENOUGH |= {name: {"peak_rate": 0.01, "steps": 100} for name in ("lstm", "taff", "dactm", "sdactm")}
ENOUGH |= {"ctm": {"peak_rate": 0.01, "steps": 200}}
# These two kinds have their own files.
FOR_EEG = [name for name in REGISTRY if load_method(name).extra == "eeg"]
CLASSIFIERS = [name for name in REGISTRY if not load_method(name).regressor and name not in FOR_EEG]
# `stereotype` needs a class beside its target, so it has a problem of its own.
METHODS = [name for name in REGISTRY if name not in ("stereotype", *CLASSIFIERS, *FOR_EEG)]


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


def apply(function, part=TEST, seeds=SEEDS):
    """Calls a model's `predict`, `classify` or `features` on the part without its labels."""
    return function(replace(part, labels=None), Context(seeds=seeds))
