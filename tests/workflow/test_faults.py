"""Kills, a full disk, failed jobs and company in the store. DRIFTLINE_KILLS=50 makes more kills."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import psutil
import pytest
from support import (
    build,
    command,
    new_lab,
    published,
    quick,
    read_rows,
    started,
    wait_until,
    write_study,
)

from driftline.recordings.formats.matlab import open_struct
from driftline.sources.stand_ins import xds
from driftline.workflow.failures import Failure, is_disk_full, leave_placeholders
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.plan import Plan
from driftline.workflow.upkeep import collect_garbage
from driftline.workflow.workspace import Workspace

KILLS = int(os.environ.get("DRIFTLINE_KILLS", 5))
METHODS = ["wiener", quick("cyclegan", epochs=25)]
RUN = "run", "study.yaml", "--cores", 2


@pytest.fixture(scope="module")
def undisturbed(simulated_days, tmp_path_factory):
    folder, start = (
        new_lab(tmp_path_factory.mktemp("calm"), simulated_days, METHODS),
        time.monotonic(),
    )
    command(*RUN, cwd=folder)
    return published(folder), time.monotonic() - start


@pytest.fixture
def lab(simulated_days, tmp_path):
    return new_lab(tmp_path, simulated_days, METHODS)


def finished_work(folder):
    """A result that was computed again would have a new record."""
    records = (folder / "results/store/keys").glob("[!.]*")
    return {(path.name, path.stat().st_mtime_ns) for path in records}


def family(run, module=""):
    found = []
    for child in psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] if not module or module in child.cmdline() else []
    return found


def kill_one(processes):
    with suppress(psutil.NoSuchProcess):
        return bool(processes) and not processes[0].kill()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


BLOWS = {
    "kill -9 of every process": lambda run: not os.killpg(run.pid, signal.SIGKILL),
    "kill -9 of the command": lambda run: not run.kill(),
    "kill -9 of a job": lambda run: kill_one(family(run, "driftline.workflow.job")),
    "Ctrl-C": lambda run: not os.killpg(run.pid, signal.SIGINT),
    "kill -9 of Snakemake": lambda run: kill_one(family(run, "snakemake")),
}


def test_kills_at_random_moments_lose_nothing(undisturbed, simulated_days, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLINE_CHECKPOINT_SECONDS", "0.2")
    (expected, seconds), rng, dealt, studies = undisturbed, random.Random(5), Counter(), 0
    while dealt.total() < KILLS:
        folder, status = (
            new_lab(tmp_path / str(studies := studies + 1), simulated_days, METHODS),
            None,
        )
        while status != 0:
            before, processes = finished_work(folder), []
            with started(*RUN, cwd=folder) as run:
                try:
                    run.wait(rng.uniform(0, seconds / 2) if dealt.total() < KILLS else None)
                    assert run.returncode == 0, run.stderr.read()
                except subprocess.TimeoutExpired:
                    blow, processes = list(BLOWS)[dealt.total() % len(BLOWS)], family(run)
                    dealt[blow] += bool(BLOWS[blow](run))
                status = run.wait()
            wait_until(lambda left=processes: all(map(is_gone, left)), seconds=10)
            if rng.random() < 0.5:
                shutil.rmtree(folder / ".snakemake", ignore_errors=True)
            assert finished_work(folder) >= before
        assert published(folder) == expected
        assert not [*folder.glob("results/store/*/small/*")]  # drafts and checkpoints
        command("verify", cwd=folder)
    print(f"\n{studies} runs finished whole after {dict(dealt)}")


def test_a_killed_fit_goes_on_from_its_checkpoint_even_after_gc(undisturbed, lab, monkeypatch):
    monkeypatch.setenv("DRIFTLINE_CHECKPOINT_SECONDS", "0")
    with started(*RUN, cwd=lab) as run:
        wait_until(lambda: list(lab.glob("results/store/checkpoints/small/" + "?" * 64)))
        run.kill()
    before = finished_work(lab)
    assert "Dropped 0 objects" in command("gc", cwd=lab).stdout
    monkeypatch.delenv("DRIFTLINE_CHECKPOINT_SECONDS")
    command(*RUN, cwd=lab)
    assert any(
        "resumed after" in log.read_text() for log in lab.glob("results/.work/*/logs/**/*.log")
    )
    assert finished_work(lab) >= before
    assert published(lab) == undisturbed[0]


def test_a_disk_without_room_is_named_and_the_same_command_then_finishes(undisturbed, lab):
    # A limit on the size of files fails writes as a full disk does, and needs no mount.
    for size in (2_000, 100_000):
        before = finished_work(lab)

        def limit(size=size):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        with started(*RUN, cwd=lab, preexec_fn=limit) as run:
            message = run.communicate()[1]
        assert run.returncode == 1
        assert "File too large" in message
        assert "Traceback" not in message
        assert finished_work(lab) >= before
    command(*RUN, cwd=lab)
    assert published(lab) == undisturbed[0]


def test_a_job_that_found_the_disk_full_is_told_from_other_failures(tmp_path):
    def is_full(job, cause):
        return is_disk_full([Failure(job, [], cause, tmp_path)], Workspace(tmp_path, "small"))

    assert is_full("fit/a", "RuntimeError: write failed, message = 'No space left on device'")
    assert not is_full("fit/a", "ZeroDivisionError: division by zero")


def test_a_full_disk_is_not_blamed_on_the_file_being_read(tmp_path):
    xds.write(tmp_path / "day.mat", pattern="Jango_20150730_001.mat", part=0)
    with pytest.raises(OSError, match="No space"), open_struct(tmp_path / "day.mat", "xds"):
        raise OSError(28, "No space left on device")


def test_two_studies_share_a_store_with_gc_beside_them(undisturbed, lab):
    other = json.loads((lab / "study.yaml").read_text()) | {"name": "other", "methods": "wiener"}
    (lab / "other.yaml").write_text(json.dumps(other))
    (lab / "old.yaml").write_text(json.dumps(other | {"protocol": {"bin_ms": 100}}))
    garbage = build(lab / "old.yaml")["recording/day0"]
    with started(*RUN, cwd=lab) as one, started("run", "other.yaml", cwd=lab) as two:
        dropped_beside_them = False
        while one.poll() is None or two.poll() is None:
            collected = collect_garbage(lab / "results")
            dropped_beside_them |= bool(collected.running and collected.objects)
            if not garbage.exists() and not dropped_beside_them:  # before they had begun
                garbage = build(lab / "old.yaml")["recording/day0"]
            time.sleep(0.3)
        assert (one.returncode, two.returncode) == (0, 0), one.stderr.read() + two.stderr.read()
    assert dropped_beside_them
    assert not garbage.exists()
    assert published(lab) == undisturbed[0]
    command("verify", cwd=lab)
    for study in ("study.yaml", "other.yaml"):
        assert "computed 0 results" in command("run", study, cwd=lab).stdout


def test_gc_spares_what_a_running_study_may_yet_find(lab):
    built = build(write_study(lab))
    shutil.rmtree(built["recording/day0"])  # So the planner cannot know that the rest is stored.
    workspace = Workspace(lab / "results", "small")
    plan = Plan(expand_file(lab / "study.yaml"), workspace, lambda job: workspace.work / job)
    with workspace.locked():
        plan.write(is_dry=False, on_cluster=False)
        assert "fit/wiener/position" not in plan.graph.results
        assert collect_garbage(lab / "results") == (0, 0, ["small"])


def test_a_failed_candidate_leaves_its_tuned_run_a_placeholder_and_not_another_choice(lab):
    methods = [{"wiener": {"search": {"taps": [2]}}}]
    graph = expand_file(write_study(lab, methods=methods, tune={"budget": 2})).graph
    workspace = Workspace(lab / "results", "small")
    failed = [name for name in graph.tasks if name.startswith("fit/wiener (candidate 1)")]
    leave_placeholders(graph, [Failure("fit/x", failed, "<b>no</b>", lab)], workspace)
    list(graph.build(workspace.store))
    report = workspace.store.path(graph.results["report"].digest)
    assert {row["variant"] for row in read_rows(report / "scores.csv")} == {"default"}
    page = (report / "report.html").read_text()
    assert "Incomplete, as jobs failed: wiener (tuned)." in page
    assert "its job failed (&lt;b&gt;no&lt;/b&gt;)" in page


def test_a_failed_fit_costs_a_stack_its_own_cases_only(lab):
    targets = {"position": "cursor_pos", "velocity": {"derivative_of": "cursor_pos"}}
    study = write_study(lab, data={"targets": targets}, methods=[quick("dadcf")], stack=8)
    graph, workspace = expand_file(study).graph, Workspace(lab / "results", "small")
    leave_placeholders(graph, [Failure("fit/x", ["fit/dadcf/velocity"], "no", lab)], workspace)
    for name in [name for name in graph.tasks if name.startswith(("embed", "figures", "report"))]:
        del graph.tasks[name]
    list(graph.build(workspace.store))
    rows = read_rows(workspace.store.path(graph.results["scores"].digest))
    assert {(row["target"], row["job_failed"]) for row in rows} == {
        ("position", ""),
        ("velocity", "True"),
    }


def test_a_snakemake_that_stops_by_itself_leaves_no_placeholders(lab):
    done = command(*RUN, "--", "no-such-target", cwd=lab, check=False)
    assert done.stderr.endswith("Snakemake stopped, although no job failed. See above.\n")
    assert not (lab / "results/small/report.html").exists()
