"""The stages that train, small arguments for them, and a way to interrupt them."""

from dataclasses import replace

import pytest

from driftline.conformance.problem import SEEDS, SOURCE, as_classes, granted
from driftline.context import Context
from driftline.methods.interface import Stage
from driftline.methods.registry import REGISTRY, load_method
from driftline.workflow.steps import checkpoints
from support.methods import FOR_EEG, run_of, trained

BUDGETS = (
    "epochs",
    "adapt_epochs",
    "cycles",
    "steps",
    "adapt_steps",
    "shot_steps",
    "spiking_steps",
)
CONTEXT = Context(seeds=SEEDS, source=(SOURCE,))
# Each stage that trains, with a method and an access class that use it.
TRAINING = {
    stage: (name, access)
    for name in reversed(REGISTRY)
    if name not in FOR_EEG
    for access, adaptation in load_method(name).adapt.items()
    for stage in (load_method(name).fit, adaptation)
    if isinstance(stage, Stage) and stage.trains
}
STACKING = [stage for stage in TRAINING if stage.stacks is not None]


def each(stages):
    return pytest.mark.parametrize("stage", stages, ids=lambda stage: stage.function[18:])


def arguments(stage, day=None, context=CONTEXT, epochs=2, **changes):
    """For the stage's function. A fit takes the day as its source."""
    name, access = TRAINING[stage]
    run, day = run_of(name, access), day or granted(access)
    settings = run.fit_settings if stage is run.method.fit else run.adapt_settings
    budgets = {key: epochs for key in BUDGETS if key in vars(settings)}
    settings = replace(settings, **budgets, **changes)
    if stage is run.method.fit:
        day = day if day.labels is not None else SOURCE
        first = [trained("dactm", access)] if stage.starts_from else []
        return *first, [day if run.method.regressor else as_classes(day)], settings, context
    model = [] if stage.serves_all_targets else [trained(name, access)]
    return *model, day, settings, context


class KilledError(Exception):
    pass


def resumed_after_every_epoch(work, path, monkeypatch):
    """The result, and the number of times that the work was stopped."""
    monkeypatch.setenv("DRIFTLINE_CHECKPOINT_SECONDS", "0")
    for stops in range(20):
        kept, _ = checkpoints.resume(path)

        def save_and_die(states, save=kept.save):
            save(states)
            raise KilledError

        try:
            return work(replace(CONTEXT, checkpoints=replace(kept, save=save_and_die))), stops
        except KilledError:
            continue
    raise AssertionError("it makes no progress")
