"""What failed and why, and the report that is published with placeholders instead."""

import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from driftline.errors import InputError
from driftline.store.files import read_json, write_json
from driftline.store.tasks import Graph, Task, names_in
from driftline.workflow.graph.stacking import STACK, UNSTACK
from driftline.workflow.jobs import PUBLISH_WITH_PLACEHOLDERS, kind_of
from driftline.workflow.workspace import Workspace

LEAST_FREE_BYTES = 1 << 20
# The report can do without these. Any other failure, such as a bad recording, stops the study.
DISPENSABLE = "fit", "adapt", "predict", "choose", "embed"
# What Snakemake's log says of a job that it could not submit.
REFUSAL = re.compile(
    r"The error message was '(.*?)'\.$|submission failed with exception: (.*?)$", re.M | re.S
)


class Failure(NamedTuple):
    job: str
    tasks: list[str]
    cause: str
    log: Path


def failures_of(
    jobs: Iterable[str], graph: Graph, workspace: Workspace, snakemake_log: Path
) -> list[Failure]:
    found = []
    for job in sorted(jobs):
        if causes := read_json(workspace.causes(job)):
            found += [Failure(job, [task], why, workspace.log(job)) for task, why in causes.items()]
        else:
            tasks = [name for name, task in graph.tasks.items() if task.job == job]
            cause = _refusal(job, snakemake_log) or "it ended before it began its work"
            found.append(Failure(job, tasks, cause, snakemake_log))
    return found


def publish_with_placeholders(
    failed: Iterable[str], workspace: Workspace, snakemake_log: Path, on_cluster: bool
) -> str:
    """Publishes without the failed jobs, finishing on this machine. Returns the error to show."""
    plan, failures = read_json(workspace.plan), list[Failure]()
    graph = workspace.graph_of(plan, plan["links"])
    found = failures_of(failed, graph, workspace, snakemake_log)
    while found:
        if is_disk_full(found, workspace):  # Placeholders would only displace a whole report.
            raise InputError(f"the disk of {workspace.out} is full. Make room, and run this again.")
        if fatal := [failure for failure in found if is_fatal(failure, graph)]:
            raise InputError(described(failures + fatal))
        failures += found
        with workspace.keeping_out_gc():
            graph.look_up(workspace.store)
            left = [each for each in found if not graph.results.keys() >= {*each.tasks}]
            leave_placeholders(graph, left, workspace)
            untrained = [n for n, t in graph.tasks.items() if t.resumes and n not in graph.results]
            if on_cluster and untrained:
                leave_placeholders(graph, [found[0]._replace(tasks=untrained)], workspace)
            # As after a run of some methods, the study still refers to the results before it.
            write_json(workspace.plan, plan | {"graph": graph.to_json(), "partial": True})
        if leaves_no_score(graph):
            raise InputError(described(failures))
        found = failures_of(_publish_the_rest(workspace), graph, workspace, snakemake_log)
    remedy = "The report marks the gaps. The same command will try to fill them."
    return f"{described(failures)}\n  {remedy}"


def _publish_the_rest(workspace: Workspace) -> list[str]:
    """Returns its job, if that fails."""
    job = PUBLISH_WITH_PLACEHOLDERS
    write_json(workspace.recipe(job), {"job": job, "wanted": "", "has_placeholders": True})
    command = sys.executable, "-P", "-m", "driftline.workflow.job", workspace.recipe(job)
    with workspace.log(job).open("a") as log:
        return [job] if subprocess.run(command, stdout=log, stderr=log).returncode else []


def is_disk_full(failures: list[Failure], workspace: Workspace) -> bool:
    """Whether a job's error, or the free space, shows that the output disk is full."""
    words = [os.strerror(each) for each in (errno.ENOSPC, errno.EDQUOT)]
    # The download cache is elsewhere.
    causes = [each.cause for each in failures if kind_of(each.job) != "download"]
    said = any(word in cause for cause in causes for word in words)
    return said or shutil.disk_usage(workspace.out).free < LEAST_FREE_BYTES


def is_fatal(failure: Failure, graph: Graph) -> bool:
    tasks = [graph.tasks[name] for name in failure.tasks if name in graph.tasks]
    return not tasks or not all(kind_of(task.job) in DISPENSABLE for task in tasks)


def leave_placeholders(graph: Graph, failures: list[Failure], workspace: Workspace) -> None:
    """Puts a placeholder for each failed task, and for all made from it up to the scores.

    A stack goes on without the cases whose inputs failed.
    """
    causes = {name: failure.cause for failure in failures for name in failure.tasks}

    def cause_in(inputs: Any) -> str:
        return next((causes[name] for name in names_in(inputs) if name in causes), "")

    for name, task in graph.tasks.items():
        if name in graph.results or kind_of(task.job) not in DISPENSABLE:
            continue
        inputs = task.inputs
        if task.step == STACK and not all(map(cause_in, inputs["cases"])):
            inputs = {}
        elif task.step == UNSTACK and inputs["stack"] not in causes:
            inputs = graph.tasks[inputs["stack"]].inputs["cases"][task.settings["index"]]
        if cause := cause_in([name, inputs]):
            causes[name], settings = cause, {"cause": cause.rstrip(".")}
            graph.tasks[name] = Task(
                step="driftline.workflow.steps.placeholder:placeholder", settings=settings
            )
            graph.make(name, workspace.store)


def leaves_no_score(graph: Graph) -> bool:
    return not any(task.step.endswith(":predict") for task in graph.tasks.values())


def described(failures: list[Failure]) -> str:
    """An error message with the first cause and its log. Others often share that cause."""
    first, others = failures[0], len({failure.job for failure in failures}) - 1
    more = f" and {others} more" if others else ""
    return f"{first.cause}\n  Job {first.job}{more} failed. Its log: {first.log}"


def _refusal(job: str, snakemake_log: Path) -> str:
    for error in snakemake_log.read_text(errors="replace").split("Error in rule ")[1:]:
        if f"recipes/{job}.json" in error and (found := REFUSAL.search(error)):
            return f"SLURM refused it: {' '.join((found[1] or found[2]).split())}"
    return ""
