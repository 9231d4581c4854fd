"""What failed in a round and why, and the gaps that this leaves in the report."""

import errno
import os
import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from driftline.runner.jobs import Job
from driftline.runner.workspace import DOWNLOAD, Workspace
from driftline.store.files import read_json
from driftline.store.tasks import Graph, Task, replace_names
from driftline.study.stacking import STACK, UNSTACK

LEAST_FREE_BYTES = 1 << 20
# The report can do without these. Any other failure, such as a bad recording, stops the study.
DISPENSABLE = ("fit/", "decode/", "choose/", "embed/")
# What Snakemake's log says of a job that it could not submit.
REFUSAL = re.compile(
    r"The error message was '(.*?)'\.$|submission failed with exception: (.*?)$", re.M | re.S
)


class Failure(NamedTuple):
    job: str
    tasks: list[str]
    cause: str
    log: Path


def failures_of(jobs: dict[str, Job], workspace: Workspace, snakemake_log: str) -> list[Failure]:
    """Of the jobs that had all they needed, and did not finish."""
    finished, found = {name for name in jobs if workspace.ref(name).exists()}, []
    for name, job in jobs.items():
        if name in finished or not job.needs <= finished:
            continue
        if causes := read_json(workspace.causes(name)):
            log = workspace.log(name)
            found += [Failure(name, [task], cause, log) for task, cause in causes.items()]
        elif workspace.log(name).exists():  # Without one, Snakemake never tried it.
            log = max(workspace.slurm_logs(name), key=os.path.getmtime, default=workspace.log(name))
            cause = _refusal(name, snakemake_log) or "it ended before it began its work"
            found.append(Failure(name, job.tasks, cause, log))
    return found


def is_disk_full(failures: list[Failure], workspace: Workspace) -> bool:
    """A job may have had no room to say so. Libraries word it in many ways, around the system's."""
    words = [os.strerror(each) for each in (errno.ENOSPC, errno.EDQUOT)]
    causes = [each.cause for each in failures if each.job != DOWNLOAD]  # The cache is elsewhere.
    said = any(word in cause for cause in causes for word in words)
    return said or shutil.disk_usage(workspace.out).free < LEAST_FREE_BYTES


def is_fatal(failure: Failure, graph: Graph) -> bool:
    tasks = [graph.tasks[name] for name in failure.tasks if name in graph.tasks]
    return not tasks or not all(task.job.startswith(DISPENSABLE) for task in tasks)


def leave_gaps(graph: Graph, failures: list[Failure], workspace: Workspace) -> None:
    """Whatever would have been made from a failed task is a gap too, up to the scores.

    A stack goes on without the cases whose inputs failed.
    """
    causes = {name: failure.cause for failure in failures for name in failure.tasks}

    def cause_in(inputs: Any) -> str:
        names: list[str] = []
        replace_names(inputs, names.append)
        return next((causes[name] for name in names if name in causes), "")

    for name, task in graph.tasks.items():
        if name in graph.results or not task.job.startswith(DISPENSABLE):
            continue
        inputs = task.inputs
        if task.step == STACK and not all(map(cause_in, inputs["cases"])):
            inputs = {}
        elif task.step == UNSTACK and inputs["stack"] not in causes:
            inputs = graph.tasks[inputs["stack"]].inputs["cases"][task.settings["index"]]
        if cause := cause_in([name, inputs]):
            causes[name], settings = cause, {"cause": cause.rstrip(".")}
            graph.tasks[name] = Task(step="driftline.steps.gap:gap", settings=settings)
            graph.make(name, workspace.store)


def leaves_no_score(graph: Graph) -> bool:
    return not any(task.step.endswith(":predict") for task in graph.tasks.values())


def described(failures: list[Failure]) -> str:
    """The first cause and its log. Others often share it."""
    first, others = failures[0], len({failure.job for failure in failures}) - 1
    more = f" and {others} more" if others else ""
    return f"{first.cause}\n  Job {first.job}{more} failed. Its log: {first.log}"


def _refusal(job: str, snakemake_log: str) -> str:
    for error in snakemake_log.split("Error in rule ")[1:]:
        if f"refs/{job}.ref" in error and (found := REFUSAL.search(error)):
            return f"SLURM refused it: {' '.join((found[1] or found[2]).split())}"
    return ""
