"""`driftline run`: Snakemake on the workflow, with a progress bar and a closing table."""

import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rich.console import Console

from driftline.config.locate import WORKFLOW
from driftline.errors import InputError
from driftline.store.files import read_json, write_json
from driftline.workflow import cluster, lifeline, printout
from driftline.workflow.graph.expand import Expansion
from driftline.workflow.jobs import PUBLISH, PUBLISH_WITH_PLACEHOLDERS, plan_jobs
from driftline.workflow.plan import is_up_to_date
from driftline.workflow.progress import Display
from driftline.workflow.publish import check_publishable
from driftline.workflow.workspace import Workspace

POLL_SECONDS = 0.25


@contextmanager
def driving(workspace: Workspace, on_cluster: bool) -> Iterator[dict[str, str]]:
    """Locks and clears the workspace for one run. Yields what its jobs' environment needs."""
    if on_cluster:
        cluster.check_usable(workspace)
    with workspace.locked(), lifeline.held(workspace.work) as environment:
        if on_cluster:  # An earlier run's mark may have been deleted with its folder.
            workspace.submitted.touch()
        cluster.cancel_leftovers(workspace)
        workspace.clear()
        try:
            yield environment
        finally:
            cluster.cancel_leftovers(workspace)


def run_study(
    expansion: Expansion,
    config: Mapping[str, Any],
    arguments: Sequence[str],
    passed_on: Sequence[str],
    on_cluster: bool,
    console: Console,
) -> None:
    """Runs Snakemake with a progress bar, or with its own output if arguments are `passed_on`."""
    workspace = Workspace(Path(config["out"]).absolute(), expansion.name)
    edited, status = check_publishable(workspace), 0
    with driving(workspace, on_cluster) as environment:
        jobs = plan_jobs(expansion, workspace.store)
        for line in printout.outlook(expansion, jobs):
            console.print(line)
        left = [name for name, job in jobs.items() if not job.is_done]
        is_current = not left and is_up_to_date(expansion, workspace)
        if passed_on or not is_current:
            jobs_shown = [*left, PUBLISH]
            display = None if passed_on else Display(jobs_shown, expansion, workspace, console)
            arguments = [*arguments, *passed_on]
            try:
                status = _snakemake(workspace, config, arguments, environment, display)
            except KeyboardInterrupt:
                console.print("Stopped. The same command will go on from what is finished.")
                raise
        computed = sum(len(each["computed"]) for each in workspace.receipts(jobs))
        error = read_json(workspace.error)
        is_published = workspace.receipts([PUBLISH, PUBLISH_WITH_PLACEHOLDERS])
    # Otherwise Snakemake has said all there is, and may be piping a drawing of the DAG.
    if is_published or not (passed_on or status):
        if not status:
            stored = len(expansion.graph.tasks) - computed
            console.print(
                f"{expansion.name}: computed {computed} results; {stored} were already stored."
            )
        printout.show_results(workspace, edited, console)
    if status not in (0, 1):
        how = "was killed" if status < 0 else "refused its arguments"
        raise InputError(f"Snakemake {how}. Finished work is stored for the next run.")
    if status:
        log = workspace.snakemake_log
        last = [] if passed_on else log.read_text("utf-8", "replace").splitlines()[-8:]
        where = "\n  ".join([f"Its log, {log}, ends:", *last]) if last else "See above."
        raise InputError(error or f"Snakemake stopped, although no job failed. {where}")
    if is_published or not passed_on:
        printout.check_none_left_out(expansion)


def _snakemake(
    workspace: Workspace,
    config: Mapping[str, Any],
    arguments: Sequence[str],
    environment: Mapping[str, str],
    display: Display | None,
) -> int:
    folder = Path.cwd()
    # Snakemake writes `.snakemake/` where it runs, and reads braces in a path as a wildcard.
    if "{" in config["out"] or not os.access(folder, os.W_OK):
        folder, config = workspace.out, {**config, "out": "."}
    write_json(request := workspace.work / "config.json", {**config, "driven": True})
    command = [sys.executable, "-P", "-m", "snakemake", "--configfile", str(request)]
    command += ["--workflow-profile", str(WORKFLOW / "profiles/default")]
    command += ["--snakefile", str(WORKFLOW / "Snakefile"), *arguments]
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **environment},
        stdout=subprocess.PIPE if display else None,
        stderr=subprocess.STDOUT if display else None,
    )
    try:
        if display and process.stdout:
            _follow(process.stdout, workspace.snakemake_log, display)
        return process.wait()
    finally:
        process.kill()  # Its own jobs end with the run, so it has nothing to tidy.
        process.wait()


def _follow(output: IO[bytes], path: Path, display: Display) -> None:
    """This process writes the log, so that it is the one to notice a full disk."""
    shown = 0.0
    with path.open("wb") as log, output, display.bar:
        while True:
            if select.select([output], [], [], POLL_SECONDS)[0]:
                if not (text := os.read(output.fileno(), 1 << 16)):
                    return display.update()
                log.write(text)
            if time.monotonic() - shown > POLL_SECONDS:
                log.flush()
                display.update()
                shown = time.monotonic()
