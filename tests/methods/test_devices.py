"""What can be shown of the GPU path without one. The meta device holds no values, so any step
that waited for a value, or mixed in a tensor from the host, would fail on it."""

import os
import pkgutil
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from support import command, quick, write_study
from support.stages import CONTEXT, STACKING, TRAINING, arguments, each

from driftline.conformance.problem import easy_day
from driftline.errors import InputError
from driftline.store.files import read_json
from driftline.workflow import gpus
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.plan import Plan
from driftline.workflow.workspace import Workspace

ON_META = replace(CONTEXT, device="meta")


@each(TRAINING)
def test_no_step_or_epoch_crosses_between_host_and_device(stage, transfers):
    function = pkgutil.resolve_name(stage.function)
    short, long = (arguments(stage, easy_day(1, 160), ON_META, epochs) for epochs in (1, 2))
    assert transfers(function, *short) == transfers(function, *long) > 0


@each(STACKING)
def test_nor_does_a_step_of_a_stack_of_unequal_days(stage, transfers):
    function = pkgutil.resolve_name(stage.function)
    short, long = (
        [function.prepare(*arguments(stage, easy_day(1, n), epochs=1)) for n in bins]
        for bins in ((100, 200), (200, 300))
    )
    assert transfers(function.together, short, ON_META) == transfers(
        function.together, long, ON_META
    )


def test_methods_and_what_they_are_built_from_import_on_a_bare_image():
    absent = ["snakemake", "zarr", "pynwb", "xarray", "h5py", "pydantic", "dandi", "rich", "typer"]
    tops = [f"driftline.{x}" for x in ("methods", "nn", "training", "preprocessing", "linear")]
    code = (
        f"import importlib, pkgutil, sys; sys.modules.update(dict.fromkeys({absent}))\n"
        f"for top in map(importlib.import_module, {tops}):\n"
        "    for each in pkgutil.walk_packages(top.__path__, top.__name__ + '.'):\n"
        "        print(importlib.import_module(each.name).__name__)"
    )
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "driftline.methods.unspc.cycling" in imported
    assert {".".join(name.split(".")[:2]) for name in imported} == set(tops)


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_asking_for_cuda_without_a_gpu_is_refused_before_any_work(tmp_path):
    write_study(tmp_path, device="cuda")
    done = command("run", "study.yaml", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert f"study.yaml: device: torch {torch.__version__} finds no CUDA GPU here" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("driver", "count", "expected"), [(True, 2, "cuda"), (True, 0, "cpu"), (False, 0, "cpu")]
)
def test_auto_takes_cuda_only_if_torch_can_use_it(monkeypatch, driver, count, expected):
    monkeypatch.setattr(shutil, "which", lambda name: driver)
    monkeypatch.setattr(gpus, "_ask_torch", lambda: ("2", count))
    assert (gpus.pick_device("auto"), gpus.pick_device("cpu")) == (expected, "cpu")
    if not count:
        with pytest.raises(InputError, match="no CUDA GPU"):
            gpus.pick_device("cuda")


def test_only_training_gets_a_gpu_and_only_those_that_are_visible(
    simulated_days, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(gpus, "_ask_torch", lambda: ("2", 2))
    shutil.copytree(simulated_days, tmp_path / "data")
    study = write_study(tmp_path, methods=["wiener", quick("unspc")], device="cuda")
    workspace = Workspace(tmp_path / "results", "small")
    plan = Plan(expand_file(study), workspace, lambda job: workspace.work / job)
    plan.write(is_dry=False, on_cluster=False)
    given = {name: read_json(workspace.recipe(name))["gpus"] for name in plan.jobs}
    assert {name: each for name, each in given.items() if each} == {
        "fit_unspc/default/position": ["3", "5"],
        "adapt_unspc/default/position/stack-day1": ["3", "5"],
    }


def test_each_job_claims_the_next_gpu_in_turn(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    held, taken = [], []
    for turn in range(6):
        if turn == 5:
            held[1].close()  # That job ends.
        held.append(gpus.claim(["0", "1", "MIG-a/1"], tmp_path))
        taken.append(os.environ["CUDA_VISIBLE_DEVICES"])
    assert taken == ["0", "1", "MIG-a/1", "0", "1", "1"]
