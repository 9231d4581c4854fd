"""Snakemake's real SLURM executor, against stand-ins for SLURM's commands."""

import json
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from manual import blocks
from rich.console import Console
from servers import Dandi, Host
from support import (
    ROOT,
    build,
    command,
    quick,
    read_rows,
    source_study,
    started,
    wait_until,
    write_study,
)

from driftline.runner import launch
from driftline.runner.cluster import Cluster
from driftline.runner.jobs import Job, grouped
from driftline.runner.plan import Planner
from driftline.runner.session import run_study
from driftline.runner.workspace import Workspace
from driftline.sources.stand_ins import falcon
from driftline.store.objects import Store
from driftline.study.expand import expand_file

COMMANDS = ["sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo", "sacct", "sacctmgr"]
HURRY = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
METHODS = ["wiener", quick("cyclegan")]


@dataclass
class Slurm:
    folder: Path

    def arrange(self, *fates):
        """Forgets the jobs so far, and sets what befalls the next."""
        for path in self.folder.glob("*.job"):
            path.unlink()
        (self.folder / "fates.json").write_text(json.dumps(fates))

    @property
    def jobs(self):
        paths = sorted(self.folder.glob("*.job"), key=lambda path: path.stat().st_mtime_ns)
        return [json.loads(path.read_text()) for path in paths]

    @property
    def rules(self):
        return sorted(re.search(r"rule_(\w+)_wildcards", job["line"])[1] for job in self.jobs)

    def lines(self, rule):
        return [job["line"] for job in self.jobs if f"rule_{rule}_wildcards" in job["line"]]


@pytest.fixture
def slurm(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("slurm")
    stub = shlex.join([sys.executable, "-S", str(ROOT / "tests/slurm_stub.py")])
    for name in COMMANDS:
        (folder / name).write_text(f'#!/bin/sh\nexec {stub} {name} "$@"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("STUB_QUEUE", str(folder))
    Slurm(folder).arrange()
    return Slurm(folder)


@pytest.fixture(scope="module")
def local(simulated_days, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    shutil.copytree(simulated_days, folder / "data")
    (code := folder / "queued.py").write_text(blocks("docs/own-method.md", "python")[0])
    methods = [*METHODS, {"mine": {"class": f"{code}:Recentred"}}]
    return folder, build(write_study(folder, methods=methods), report=True)


def number(flag, line):
    return int(re.search(rf" {flag} (\d+)", line)[1])


def test_a_study_runs_through_the_queue_to_the_scores_of_a_local_run(slurm, local, tmp_path):
    folder, built = local
    options = ["--out", out := tmp_path / "my lab", "--slurm", "--partition", "short"]
    slurm.arrange(["rule_fit", "OUT_OF_MEMORY"])
    command("run", "study.yaml", *options, "--account", "lab", "--", *HURRY, cwd=folder)

    scores = (out / "small/scores.csv").read_bytes()
    assert scores == (built["report"] / "scores.csv").read_bytes()
    # Three days' reading is one job, and so are two aligners. Publishing is never queued.
    assert slurm.rules == ["decode", "decode", "fit", "fit", "prepare", "report", "score", "survey"]
    for job in slurm.jobs:
        assert " -A lab -p short " in job["line"]
        assert "--cpus-per-task=1" in job["line"]
        assert "gpu" not in job["line"]
    first, second = slurm.lines("fit")
    assert [number(flag, second) / number(flag, first) for flag in ("-t", "--mem")] == [2, 2]

    slurm.arrange()
    assert "; 0 jobs" in command("run", "study.yaml", *options, "--dry-run", cwd=folder).stdout
    command("run", "study.yaml", *options, cwd=folder)
    assert slurm.jobs == []


@pytest.fixture
def lab(local, tmp_path):
    """Every result is stored, but for one recording. No key after it can be known in advance."""
    folder, built = local
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / built["recording/day0"].relative_to(folder))
    return tmp_path


def test_stored_work_is_not_queued_and_a_job_lost_to_pre_emption_is(slurm, lab, monkeypatch):
    monkeypatch.setattr(launch, "QUEUE_POLL_SECONDS", 2)
    monkeypatch.setattr(launch, "EMPTY_POLLS", 6)
    workspace = Workspace(lab / "results", "small")
    planner = Planner(expand_file(lab / "study.yaml"), workspace, 1, Cluster())
    assert "fit" in {job.rule for job in planner.jobs_left().values()}
    slurm.arrange(["rule_prepare", "PREEMPTED"])
    run_study(planner, [], Console(quiet=True))
    assert slurm.rules == ["prepare", "prepare"]
    assert (workspace.results / "report.html").exists()


def test_a_job_whose_key_the_planner_cannot_foresee_is_not_queued_again(slurm, lab, monkeypatch):
    """As when the code is edited after the run began."""
    expansion = expand_file(lab / "study.yaml")
    planner, look_up = (
        Planner(expansion, Workspace(lab / "results", "small"), 1, Cluster()),
        Store.find,
    )

    def find(store, key):
        name = (store.record(key) or {}).get("name")
        return None if name == "recording/day0" else look_up(store, key)

    monkeypatch.setattr(Store, "find", find)
    slurm.arrange()
    run_study(planner, [], Console(quiet=True))
    assert slurm.rules == ["prepare"]


def test_plain_snakemake_asks_for_gpus_to_train_only_and_reports_a_refusal(
    slurm, local, tmp_path, monkeypatch
):
    shutil.copytree(local[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DRIFTLINE_PARTITION", "cpus")
    slurm.arrange(["--gpus", "REFUSED"])
    done = command(
        *("--profile", "profiles/slurm", "--configfile", tmp_path / "study.yaml", *HURRY),
        *("--config", f"out={tmp_path / 'results'}", "gpu_type=a100", "gpu_partition=gpus"),
        module="snakemake",
        cwd=ROOT,
        check=False,
    )
    assert done.returncode == 1
    assert slurm.rules == ["report", "score", *["train_on_gpu"] * 3]
    for line in slurm.lines("train_on_gpu"):
        assert " -p gpus " in line
        assert "--gpus=a100:1" in line
    for line in slurm.lines("score"):
        assert " -p cpus " in line
        assert "--gpus" not in line
    assert "Error: SLURM refused it: sbatch: error: Requested node configuration" in done.stderr
    rows = read_rows(tmp_path / "results/small/scores.csv")
    assert {row["method"] for row in rows if row["role"] == "new"} == {"wiener", "mine"}


def test_downloads_stay_here_and_a_killed_runs_jobs_are_cancelled(slurm, serve, tmp_path):
    files = {}
    for part, day in enumerate(["0101T111740", "0101T112404", "0113T120000", "0113T130000"]):
        name = f"sub-HumanPitt-held-in-calib/sub-HumanPitt-held-in-calib_ses-1925{day}.nwb"
        falcon.write(tmp_path / "file.nwb", pattern=name, part=part)
        files[name] = (tmp_path / "file.nwb").read_bytes()
    storage = serve(Host, files)
    serve(Dandi, storage, "000954", "draft")
    source_study(tmp_path, {"falcon-h1": {"days": [19250101, 19250113]}})
    slurm.arrange(*[["rule_prepare", "PENDING"]] * 2)
    (slurm.folder / "1.job").write_text('{"name": "driftline-other", "state": "PENDING"}')

    def states():
        assert run.poll() in (None, 130), run.stderr.read()
        return sorted(job["state"] for job in slurm.jobs if job["name"] != "driftline-other")

    with started("run", "study.yaml", "--slurm", cwd=tmp_path) as run:
        wait_until(lambda: states() == ["PENDING"])
        run.kill()
    assert storage.fetched() == sorted(files)
    with started("run", "study.yaml", "--slurm", cwd=tmp_path) as run:
        wait_until(lambda: states() == ["CANCELLED", "PENDING"])
        run.send_signal(2)
        assert run.wait() == 130
    assert states() == ["CANCELLED"] * 2
    assert json.loads((slurm.folder / "1.job").read_text())["state"] == "PENDING"


def test_a_dry_run_lists_what_each_job_asks_for_and_needs_no_cluster(tmp_path):
    listed = command("run", "--slurm", "--gpu-type", "a100", "--dry-run", cwd=tmp_path).stdout
    assert listed.startswith("Nothing to download.\nAlready stored: nothing\n")
    assert re.search(r"^train_on_gpu/.*adapt/unspc.* min, 6000 MB, 1 GPU]$", listed, re.M)
    assert re.search(r"^report/all: 1 report \[\d+ min, 2000 MB]$", listed, re.M)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--partition", "gpu"], "Add --slurm"),
        (["--slurm", "--gpu-type", "a100;ls"], "only letters, digits"),
        (["--slurm", "--out", "$(touch it)"], "Use a path without $"),
    ],
)
def test_settings_that_cannot_work_are_refused(slurm, tmp_path, options, message):
    assert message in command("run", *options, cwd=tmp_path, check=False).stderr
    assert not list(tmp_path.iterdir())


@given(st.data(), st.integers(1, 4))
def test_grouping_keeps_every_task_and_the_order_between_jobs(data, cores):
    jobs = {}
    for index in range(data.draw(st.integers(1, 25))):
        rule = data.draw(st.sampled_from(["fit", "decode"]))
        needs = data.draw(st.sets(st.sampled_from(list(jobs)), max_size=2)) if jobs else set()
        name = f"{rule}/{index}"
        jobs[name] = Job(rule, [name], needs, data.draw(st.floats(0.2, 90)))
    joined = grouped(jobs, 60, cores)
    assert sorted(task for job in joined.values() for task in job.tasks) == sorted(jobs)
    done = set()
    while len(done) < len(joined):
        ready = [name for name, job in joined.items() if name not in done and job.needs <= done]
        assert ready
        before = {task for name in done for task in joined[name].tasks}
        assert all(jobs[task].needs <= before for name in ready for task in joined[name].tasks)
        done.add(ready[0])
    assert all(job.seconds < 120 for job in joined.values())
