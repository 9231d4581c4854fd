"""Days and variants trained as one model give what each gives alone; training resumes."""

import math
import pkgutil
import shutil

import numpy as np
import pytest
import torch
from support import build, quick, r2_of, read_rows, write_binned, write_study
from support.stages import (
    CONTEXT,
    STACKING,
    TRAINING,
    arguments,
    each,
    resumed_after_every_epoch,
)

from driftline.bundle import Bundle
from driftline.conformance.problem import easy_day, tuned_counts
from driftline.errors import InputError
from driftline.methods.registry import load_method
from driftline.models.storage import to_bundle
from driftline.nn import Generators
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.jobs import plan_jobs
from driftline.workflow.publish import publish
from driftline.workflow.steps import checkpoints
from driftline.workflow.workspace import Workspace


def assert_together_as_alone(stage, cases):
    function = pkgutil.resolve_name(stage.function)
    together = function.together([function.prepare(*case) for case in cases], CONTEXT)
    together = [*map(to_bundle, together)]
    for model, case in zip(together, cases, strict=True):
        alone = to_bundle(function(*case))
        assert (model.info, model.arrays.keys()) == (alone.info, alone.arrays.keys())
        for name, array in alone.arrays.items():
            np.testing.assert_allclose(model.arrays[name], array, atol=2e-4, err_msg=name)
    return together


@each(STACKING)
def test_stacked_variants_and_days_train_as_they_do_alone(stage):
    day, default = easy_day(1), arguments(stage)[-2]
    # Another share of reliable samples changes the draws, as another length of day does.
    names = [name for name in stage.stacks if "share" not in name]
    cases = [arguments(stage, day), arguments(stage, easy_day(3))]
    cases += [arguments(stage, day, **{name: getattr(default, name) / 9}) for name in names]
    first, *others = assert_together_as_alone(stage, cases)
    for other in others:
        assert not all(np.array_equal(first.arrays[k], other.arrays[k]) for k in first.arrays)


@each(STACKING)
def test_days_of_unequal_length_keep_their_own_samples_and_steps(stage, monkeypatch):
    def draw(self, shape, dtype, fill, *bounds):
        """Numbers that depend on their place alone, and not on what was drawn before."""
        rows = torch.empty(len(self._generators), 1 << 15, dtype=dtype)
        for row, own in zip(rows, self._generators, strict=True):
            generator = torch.Generator().manual_seed(own.initial_seed())
            fill(row, *(bounds if len(bounds) != 1 else [2**62]), generator=generator)
        values = rows[:, : math.prod(shape)].reshape(-1, *shape).clone()
        return values % bounds[0] if len(bounds) == 1 else values

    cases = [arguments(stage, easy_day(seed, bins)) for seed, bins in enumerate((900, 400, 700))]
    cases.append(arguments(stage, easy_day(4, 60)))  # shorter than a batch
    if "first_share" in stage.stacks:
        cases.append(arguments(stage, easy_day(5, 400), first_share=0.7, share_step=0.1))
    monkeypatch.setattr(Generators, "_draw", draw)
    assert_together_as_alone(stage, cases)


@each(TRAINING)
def test_training_resumes_to_the_same_bytes(stage, tmp_path, monkeypatch):
    function, (*given, _) = pkgutil.resolve_name(stage.function), arguments(stage, epochs=3)
    model, stops = resumed_after_every_epoch(
        lambda context: function(*given, context), tmp_path / "checkpoint", monkeypatch
    )
    assert stops == 3 * (2 if stage.function.endswith("with_shots") else 1)  # loops
    np.testing.assert_equal(vars(to_bundle(model)), vars(to_bundle(function(*given, CONTEXT))))


def test_stacks_of_two_shapes_resume_from_one_checkpoint(tmp_path, monkeypatch):
    stage = load_method("rpd").fit
    function, days = pkgutil.resolve_name(stage.function), [easy_day(0, n) for n in (60, 300, 500)]
    cases = [function.prepare(*arguments(stage, day)) for day in days]
    models, stops = resumed_after_every_epoch(
        lambda context: function.together(cases, context), tmp_path / "checkpoint", monkeypatch
    )
    assert stops == 2 + 2
    for model, unbroken in zip(models, function.together(cases, CONTEXT), strict=True):
        np.testing.assert_equal(vars(to_bundle(model)), vars(to_bundle(unbroken)))


def test_a_checkpoint_carries_its_time_and_a_damaged_one_is_ignored(tmp_path):
    Bundle(info={"cpu_seconds": 500, "wall_seconds": 700}).save(path := tmp_path / "checkpoint")
    assert list(checkpoints.resume(path)[1].read().values()) == pytest.approx([500, 700], abs=1)
    path.write_bytes(path.read_bytes()[:20])
    assert checkpoints.resume(path)[1].read()["cpu_seconds"] < 1


VARIED = [
    quick("unspc", sweep={"alpha": [0.5], "beta": [0.5]}, variants={"j": {"phases": "joint"}})
]


def stacks_of(folder, **top):
    tasks = expand_file(write_study(folder, **{"methods": VARIED} | top)).graph.tasks.values()
    return sorted(len(task.settings["calls"]) for task in tasks if task.step.endswith(":stack"))


def test_the_study_sets_the_size_of_a_stack(simulated_days, tmp_path):
    shutil.copytree(simulated_days, tmp_path / "data")
    assert stacks_of(tmp_path) == []
    # Two fits; two days of the joint variant; two days of three others.
    assert stacks_of(tmp_path, device="cuda") == [2, 2, 6]
    assert stacks_of(tmp_path, stack=9) == [2, 2, 2, 4]
    with pytest.raises(InputError, match="`stack` must be 2 or more"):
        stacks_of(tmp_path, stack=1)


def test_a_stacked_study_scores_as_an_unstacked_one_and_shares_out_its_time(
    simulated_days, tmp_path
):
    shutil.copytree(simulated_days, tmp_path / "data")
    methods = [*VARIED, quick("cyclegan"), quick("dadcf", search={"mmd_weight": [5]})]
    study = {"methods": methods[:2]}
    alone = r2_of(build(write_study(tmp_path, **study)))
    assert r2_of(build(write_study(tmp_path, **study, stack=50))) == pytest.approx(alone, abs=0.05)

    expansion = expand_file(
        write_study(tmp_path, methods=methods[2:], stack=50, tune={"budget": 2})
    )
    workspace = Workspace(tmp_path / "results", "small")
    list(expansion.graph.build(workspace.store))
    publish(expansion.graph, expansion.timed, workspace, partial=False)
    (stack,) = [name for name in expansion.graph.tasks if name.startswith("stack/")]
    cases = len(expansion.graph.tasks[stack].inputs["cases"])
    whole = workspace.store.record(expansion.graph.results[stack].key)["measured"]["cpu_seconds"]
    rows = read_rows(workspace.results / "timings.csv")
    shares = [r["cpu_seconds"] for r in rows if (r["stage"], r["variant"]) == ("adapt", "default")]
    assert list(map(float, shares)) == pytest.approx([whole / cases] * 2, abs=1e-4)


def test_a_case_that_declines_leaves_the_rest_of_its_stack(tmp_path):
    for day, electrodes in enumerate([range(12), range(12), range(20, 32)]):
        counts, position = tuned_counts(day)
        path = tmp_path / f"data/day{day}.nwb"
        write_binned(path, counts, position, day=day, electrodes=list(electrodes))
    built = build(write_study(tmp_path, methods=[quick("dadcf")], stack=8))
    assert any(name.startswith("stack/") for name in built)
    declined = {row["recording"]: bool(row["declined"]) for row in read_rows(built["scores"])}
    assert declined == {"day0": False, "day1": False, "day2": True}


def test_a_rehearsal_can_stack_on_a_fit_that_is_another_runs_refit(tmp_path):
    methods, protocol = ["oracle", "wdgrl"], {"source_days": "pairs"}
    expansion = expand_file(
        write_study(tmp_path, methods=methods, protocol=protocol, stack=12), rehearse=True
    )
    jobs = plan_jobs(expansion, Workspace(tmp_path, "small").store)
    assert any(
        name.startswith("stack/")
        for name in jobs["adapt_wdgrl/all/all-targets/stack-simulated_day01"].tasks
    )
