"""The planning pass: look every task up in the store, and schedule jobs for what is missing.

Snakemake's own rerun triggers miss edited modules and inputs changed under an old mtime. So it
sees only the jobs that this pass finds necessary, and no ref outlives a run.
"""

from dataclasses import dataclass
from typing import Any

from driftline.runner import gpus
from driftline.runner.cluster import Cluster
from driftline.runner.download import files_awaited, plan_downloads
from driftline.runner.jobs import GPU_RULE, Job, grouped, missing_jobs
from driftline.runner.publish import is_published
from driftline.runner.workspace import DOWNLOAD, PUBLISH, Workspace
from driftline.store.files import write_json
from driftline.store.tasks import Graph
from driftline.study.expand import Expansion

# Starting a job takes seconds on this machine, and minutes on a cluster.
SHORT_HERE_SECONDS, SHORT_ON_A_CLUSTER_SECONDS = 60, 600


@dataclass
class Planner:
    expansion: Expansion
    workspace: Workspace
    cores: int
    cluster: Cluster | None

    def jobs_left(self) -> dict[str, Job]:
        """From the downloads to publishing. What is stored enters the graph's results."""
        graph, workspace = self.expansion.graph, self.workspace
        undelivered = files_awaited(self.expansion)
        graph.look_up(workspace.store, undelivered)
        jobs = missing_jobs(graph, workspace.store, undelivered)
        if self.cluster:
            jobs = grouped(jobs, SHORT_ON_A_CLUSTER_SECONDS, side_by_side=1)
        else:
            jobs = grouped(jobs, SHORT_HERE_SECONDS, side_by_side=self.cores)
        if undelivered:
            jobs = {DOWNLOAD: Job("download")} | jobs
        if jobs or not is_published(graph, workspace):
            jobs[PUBLISH] = Job("publish", needs=set(jobs))
        # Bad input is refused before any training.
        checks = {name for name, job in jobs.items() if job.rule == "survey"}
        for job in jobs.values():
            job.needs |= checks if job.rule in ("fit", "decode", GPU_RULE) else set()
        return jobs

    def write(self, jobs: dict[str, Job], partial: bool) -> None:
        """A spec for each job, and the schedule."""
        expansion, workspace, graph = self.expansion, self.workspace, self.expansion.graph
        whole = {"graph": graph.to_json(), "timed": expansion.timed, "partial": partial}
        write_json(workspace.spec(PUBLISH), whole | {"reads": sorted(jobs.keys() - {PUBLISH})})
        for name, job in jobs.items():
            if name == DOWNLOAD:
                plan_downloads(expansion, workspace)
            elif name != PUBLISH:
                spec = {"graph": _part(graph, job.tasks), "reads": sorted(job.needs)}
                spec |= {"gpus": gpus.visible()} if self._needs_a_gpu_here(job) else {}
                write_json(workspace.spec(name), spec | {"on_a_node": bool(self.cluster)})
        self.write_schedule(jobs)

    def write_schedule(self, jobs: dict[str, Job]) -> None:
        """All that the Snakefile reads."""
        local_gpus = gpus.visible() if any(map(self._needs_a_gpu_here, jobs.values())) else []
        schedule = {
            "jobs": {
                name: {"needs": sorted(job.needs), "minutes": job.minutes, "mem_mb": job.mem_mb}
                for name, job in jobs.items()
            },
            "cluster": self.cluster and self.cluster.resources(),
            "gpu_jobs_at_once": gpus.JOBS_ON_A_GPU * len(local_gpus),
        }
        write_json(self.workspace.schedule, schedule)

    def _needs_a_gpu_here(self, job: Job) -> bool:
        return job.rule == GPU_RULE and not self.cluster


def _part(graph: Graph, names: list[str]) -> Any:
    inputs = {each for name in names for each in graph.tasks[name].input_names}
    return Graph(
        {name: graph.tasks[name] for name in names},
        {name: graph.files[name] for name in inputs if name in graph.files},
        {name: graph.results[name] for name in inputs if name in graph.results},
    ).to_json()
