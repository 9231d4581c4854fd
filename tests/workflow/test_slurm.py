"""Snakemake's real SLURM executor, against stand-ins for SLURM's commands."""

import json
import os
import re
import shlex
import shutil
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest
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
from support.manual import blocks
from support.servers import Dandi, Host

from driftline.sources.stand_ins import falcon
from driftline.workflow.cluster import request
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.jobs import Job

COMMANDS = ["sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo", "sacct", "sacctmgr"]
HURRY = ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
METHODS = [quick("cyclegan")]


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
    stub = shlex.join([sys.executable, "-S", str(ROOT / "tests/support/slurm_stub.py")])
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
    shutil.copytree(simulated_days, folder / "data", ignore=shutil.ignore_patterns("day9*"))
    (code := tmp_path_factory.mktemp("code") / "queued.py").write_text(
        blocks("docs/own-method.md", "python")[0]
    )
    methods = [*METHODS, {"mine": {"class": f"{code}:Recentred"}}]
    return folder, build(write_study(folder, methods=methods), report=True)


def number(flag, line):
    return int(re.search(rf" {flag} (\d+)", line)[1])


def test_a_study_runs_through_the_queue_to_the_scores_of_a_local_run(slurm, local, tmp_path):
    folder, built = local
    options = ["--out", out := tmp_path / "my lab", "--slurm", "--partition", "short"]
    slurm.arrange(["rule_fit_mine", "OUT_OF_MEMORY"])
    command("run", "study.yaml", *options, "--account", "lab", "--", *HURRY, cwd=folder)

    scores = (out / "small/scores.csv").read_bytes()
    assert scores == (built["report"] / "scores.csv").read_bytes()
    # Publishing is never queued.
    assert Counter(slurm.rules) == {
        "bin": 2,
        "split": 2,
        "survey": 1,
        "fit_cyclegan": 1,
        "adapt_cyclegan": 1,
        "fit_mine": 2,
        "adapt_mine": 1,
        "predict": 2,
        "score": 1,
        "tables": 1,
        "draw": 3,
        "report": 1,
    }
    for job in slurm.jobs:
        assert " -A lab -p short " in job["line"]
        assert "--cpus-per-task=1" in job["line"]
        assert "gpu" not in job["line"]
    asked = [[number(flag, line) for flag in ("-t", "--mem")] for line in slurm.lines("fit_mine")]
    assert (asked[0][0], asked[1]) == (11, [15, 3000])  # twice as much, but for the partition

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
    monkeypatch.setenv("DRIFTLINE_POLL_SECONDS", "1.5")
    (gathered := lab / "results/.work/small/gathered/bin").parent.mkdir(parents=True)
    gathered.touch()  # as by an earlier run
    slurm.arrange(["rule_bin", "PREEMPTED"])
    command("run", "study.yaml", "--slurm", "--", *HURRY, cwd=lab)
    assert slurm.rules == ["bin", "bin"]
    assert (lab / "results/small/report.html").exists()


def test_plain_snakemake_asks_for_gpus_to_train_only_and_reports_a_refusal(
    slurm, local, tmp_path, monkeypatch
):
    shutil.copytree(local[0], tmp_path, dirs_exist_ok=True)
    study = json.loads((tmp_path / "study.yaml").read_text())
    write_study(
        tmp_path, methods=[*study["methods"], {"wiener": {"taps": 1, "access": "zero-shot"}}]
    )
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
    assert slurm.rules == [*["adapt_cyclegan"] * 3, "fit_wiener", "predict"]
    for line in slurm.lines("fit_wiener"):
        assert (" -p cpus " in line, "--gpus" in line) == (True, False)
    for line in slurm.lines("adapt_cyclegan"):
        assert " -p gpus " in line
        assert "--gpus=a100:1" in line
    assert "Error: SLURM refused it: sbatch: error: Requested node configuration" in done.stderr
    rows = read_rows(tmp_path / "results/small/scores.csv")
    assert {row["method"] for row in rows if row["role"] == "new"} == {"mine", "wiener"}


def test_downloads_stay_here_and_a_killed_runs_jobs_are_cancelled(
    slurm, serve, tmp_path, monkeypatch
):
    monkeypatch.setenv("DRIFTLINE_POLL_SECONDS", "0.5")
    files = {}
    for part, day in enumerate(["0101T111740", "0101T112404", "0113T120000", "0113T130000"]):
        name = f"sub-HumanPitt-held-in-calib/sub-HumanPitt-held-in-calib_ses-1925{day}.nwb"
        falcon.write(tmp_path / "file.nwb", pattern=name, part=part)
        files[name] = (tmp_path / "file.nwb").read_bytes()
    storage = serve(Host, files)
    serve(Dandi, storage, "000954", "draft")
    source_study(tmp_path, {"falcon-h1": {"days": [19250101, 19250113]}})
    slurm.arrange(*[["rule_bin", "PENDING"]] * 4)
    (slurm.folder / "1.job").write_text('{"name": "driftline-other", "state": "PENDING"}')

    def states():
        assert run.poll() in (None, 130), run.stderr.read()
        return sorted(job["state"] for job in slurm.jobs if job["name"] != "driftline-other")

    with started("run", "study.yaml", "--slurm", cwd=tmp_path) as run:
        wait_until(lambda: states() == ["PENDING"] * 2)
        log = tmp_path / "results/.work/small/snakemake.log"
        wait_until(lambda: "Pending: SLURM holds 2 for Priority." in log.read_text())
        run.kill()
    assert storage.fetched() == sorted(files)
    with started("run", "study.yaml", "--slurm", cwd=tmp_path) as run:
        wait_until(lambda: states() == ["CANCELLED"] * 2 + ["PENDING"] * 2)
        run.send_signal(2)
        assert run.wait() == 130
    assert states() == ["CANCELLED"] * 4
    assert json.loads((slurm.folder / "1.job").read_text())["state"] == "PENDING"


def test_a_dry_run_lists_what_each_job_asks_for_and_needs_no_cluster(tmp_path):
    listed = command("run", "--slurm", "--gpu-type", "a100", "--dry-run", cwd=tmp_path).stdout
    assert listed.startswith("Nothing to download.\nAlready stored: nothing\n")
    assert re.search(r"^adapt_unspc/.*adapt/unspc.* min, 6000 MB, 1 GPU]$", listed, re.M)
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


def test_estimates_follow_the_steps_and_the_sizes_that_cost_time(simulated_days, tmp_path):
    def seconds(**settings):
        study = write_study(tmp_path, methods=[{"spint": settings}], seeds=1)
        return expand_file(study).graph.tasks["fit/spint/position"].seconds

    shutil.copytree(simulated_days, tmp_path / "data")
    assert seconds(heads=32) == seconds() == seconds(steps=5000) / 2
    assert seconds(whole_epochs=20, steps=7) == pytest.approx(seconds(steps=20 * 12_000 // 64))
    # Measured: 0.18 s a step at the paper's size for M2.
    at_m2 = seconds(width=512, heads=64, windows=32, feed_forward=2048, steps=1000)
    assert 180 / 2 < at_m2 < 180 * 2


def test_no_retry_asks_past_the_cap_or_the_partitions_limit(slurm):
    job = Job(seconds=5400, input_mb=400)
    assert [request("fit_a", job, attempt, "long") for attempt in (1, 2, 3)] == [
        (190, 22_000),
        (380, 32_000),
        (480, 32_000),
    ]
    assert request("fit_a", job, 1, "short") == (15, 3000)
