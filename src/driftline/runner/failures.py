"""What failed in a round and why, and the gaps that this leaves in the report."""

import errno
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from driftline.runner.jobs import Job
from driftline.runner.workspace import DOWNLOAD, Workspace
from driftline.store.files import read_json
from driftline.store.tasks import Graph, Task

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


def failures_of(jobs: dict[str, Job], workspace: Workspace) -> list[Failure]:
    """Of the jobs that had all they needed, and did not finish."""
    finished, found = {name for name in jobs if workspace.ref(name).exists()}, []
    for name, job in jobs.items():
        if name in finished or not job.needs <= finished:
            continue
        if causes := read_json(workspace.causes(name)):
            log = workspace.log(name)
            found += [Failure(name, [task], cause, log) for task, cause in causes.items()]
        elif workspace.log(name).exists():
            log = max(workspace.slurm_logs(name), key=os.path.getmtime, default=workspace.log(name))
            found.append(Failure(name, job.tasks, "it ended before it began its work", log))
        else:
            # Its output may have gone to the terminal, but it keeps a log of its own too.
            log = max(workspace.work.glob(".snakemake/log/*"), default=workspace.snakemake_log)
            found.append(Failure(name, job.tasks, _refusal(log), log))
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
    """Whatever would have been made from a failed task is a gap too, up to the scores."""
    causes = {name: failure.cause for failure in failures for name in failure.tasks}
    for name, task in graph.tasks.items():
        if name not in graph.results and task.job.startswith(DISPENSABLE):
            cause = next((causes[each] for each in (name, *task.input_names) if each in causes), "")
            if cause:
                causes[name], settings = cause, {"cause": cause.rstrip(".")}
                graph.tasks[name] = Task(step="driftline.steps.gap:gap", settings=settings)
                graph.make(name, workspace.store)


def described(failures: list[Failure]) -> str:
    """The first cause and its log. Others often share it."""
    first, others = failures[0], len({failure.job for failure in failures}) - 1
    more = f" and {others} more" if others else ""
    return f"{first.cause}\n  Job {first.job}{more} failed. Its log: {first.log}"


def _refusal(log: Path) -> str:
    if found := REFUSAL.search(log.read_text(errors="replace")):
        return f"SLURM refused it: {' '.join((found[1] or found[2]).split())}"
    return "Snakemake did not start it"
