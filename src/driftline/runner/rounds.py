"""A run is rounds of planning and Snakemake, until the results are published.

On this machine, one round holds every job, and another follows only if some fail. On a cluster, a
round holds the jobs whose inputs exist. Their keys are then known, so no job is queued for a result
that is stored; and so are their inputs' sizes, so each asks for fitting time and memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from driftline.errors import InputError
from driftline.runner import cluster, lifeline
from driftline.runner.download import files_awaited
from driftline.runner.failures import (
    Failure,
    described,
    failures_of,
    is_disk_full,
    is_fatal,
    leave_gaps,
    leaves_no_score,
)
from driftline.runner.jobs import Job
from driftline.runner.launch import Ending, Launcher
from driftline.runner.plan import Planner
from driftline.runner.publish import check_publishable
from driftline.runner.workspace import DOWNLOAD, PUBLISH
from driftline.store.files import read_json
from driftline.store.objects import own_entries, remove
from driftline.store.tasks import results_from_json

MOST_STALLS = 20


@dataclass
class Outcome:
    published: bool = True  # or Snakemake's arguments held it back
    computed: int = 0
    failures: list[Failure] = field(default_factory=list)
    edited: dict[Path, Path] = field(
        default_factory=dict
    )  # results changed by hand, and their copies


def run_rounds(planner: Planner, launcher: Launcher, even_if_done: bool = False) -> Outcome:
    """The caller holds the study's lock."""
    workspace, outcome, stalls = planner.workspace, Outcome(), 0
    outcome.edited = check_publishable(workspace)
    results = planner.expansion.graph.results
    if planner.cluster:  # An earlier run's mark may have been deleted with its folder.
        workspace.submitted.touch()
    cluster.cancel_leftovers(workspace)
    with lifeline.held(workspace.work) as environment:
        workspace.clear()
        while (jobs := _plan(planner, outcome.failures)) or even_if_done:
            even_if_done = False
            try:
                ending = launcher.run(jobs, environment)
            finally:
                cluster.cancel_leftovers(workspace)
            refs = [read_json(workspace.ref(job)) for job in jobs]
            for ref in filter(None, refs):
                outcome.computed += len(ref["computed"])
                # Looking these up could miss them for ever, if the code has been edited since.
                results |= results_from_json(ref["results"])
            if ending is Ending.SUCCEEDED and not (jobs and all(refs)):
                return replace(outcome, published=False)
            if ending is Ending.STALLED and (stalls := stalls + 1) > MOST_STALLS:
                raise InputError("SLURM keeps ending the jobs unfinished. Try another partition.")
            if DOWNLOAD in jobs and refs[0]:
                planner.expansion.downloads.clear()
            if ending is Ending.FAILED:
                found = failures_of(jobs, workspace, launcher.latest_log())
                _go_on_without(planner, found, outcome.failures)
            elif PUBLISH in jobs and all(refs):
                break
    if not outcome.failures and not planner.expansion.partial:
        for path in own_entries(workspace.store.checkpoints):
            remove(path)
    return outcome


def _plan(planner: Planner, failures: Sequence[Failure]) -> dict[str, Job]:
    workspace = planner.workspace
    with workspace.keeping_out_gc():
        jobs = planner.jobs_left()
        if planner.cluster:
            jobs = {name: job for name, job in jobs.items() if not job.needs}
        workspace.clear_round(jobs)
        # A run with gaps, like one of some methods, still refers to the results before it.
        planner.write(jobs, partial=planner.expansion.partial or bool(failures))
    return jobs


def _go_on_without(planner: Planner, found: list[Failure], failures: list[Failure]) -> None:
    graph, workspace = planner.expansion.graph, planner.workspace
    if is_disk_full(found, workspace):  # A report with gaps would only displace a whole one.
        raise InputError(f"the disk of {workspace.out} is full. Make room, and run this again.")
    if not found:
        log = workspace.snakemake_log
        where = f"Its log: {log}" if log.stat().st_size else "See above."
        raise InputError(f"Snakemake stopped, although no job failed. {where}")
    if fatal := [failure for failure in found if is_fatal(failure, graph)]:
        raise InputError(described(failures + fatal))
    with workspace.keeping_out_gc():
        # A job may have died just after it stored a result.
        graph.look_up(workspace.store, files_awaited(planner.expansion))
        found = [each for each in found if not graph.results.keys() >= {*each.tasks}]
        leave_gaps(graph, found, workspace)
    kept = {log: workspace.keep_log(log) for log in {each.log for each in found}}
    failures += [each._replace(log=kept[each.log]) for each in found]
    if leaves_no_score(graph):
        raise InputError(described(failures))
