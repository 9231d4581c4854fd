"""The jobs that a graph's missing tasks need: what each waits for, and what it asks for."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from driftline.runner.workspace import DOWNLOAD
from driftline.store.objects import Store
from driftline.store.tasks import Graph

GPU_RULE = "train_on_gpu"

# Estimates need only be within a factor of a few: limits are generous, and grow on a retry.
USUAL_INPUT_MB = 1.2  # ten minutes of 96 channels, for which a task's `seconds` hold
QUICK_TASK_SECONDS, QUICK_SECONDS_A_MB = 0.2, 0.1
GPU_SPEED_UP = 5
SPARE_MINUTES, MARGIN, MOST_MINUTES = 10, 4, 8 * 60
BASE_MB, CUDA_MB, MOST_MB = 2000, 4000, 32_000
# Training holds several float copies of its counts; reading holds at most a file or two.
MB_FOR_AN_INPUT_MB = {"fit": 50, "decode": 50, GPU_RULE: 50, "prepare": 2}


@dataclass
class Job:
    rule: str
    tasks: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)
    seconds: float = 0
    input_mb: float = 0  # of its largest task

    @property
    def minutes(self) -> int:
        return min(SPARE_MINUTES + math.ceil(MARGIN * self.seconds / 60), MOST_MINUTES)

    @property
    def mem_mb(self) -> int:
        for_data = MB_FOR_AN_INPUT_MB.get(self.rule, 1) * self.input_mb
        return min(BASE_MB + CUDA_MB * (self.rule == GPU_RULE) + math.ceil(for_data), MOST_MB)


def missing_jobs(graph: Graph, store: Store, undelivered: set[str]) -> dict[str, Job]:
    @cache
    def megabytes(name: str) -> float:
        """Nothing, for what has yet to be made or fetched."""
        if name in graph.results:
            return store.path(graph.results[name].digest).stat().st_size / 1e6
        is_here = name in graph.files and name not in undelivered
        return Path(graph.files[name]).stat().st_size / 1e6 if is_here else 0

    missing = {name: task for name, task in graph.tasks.items() if name not in graph.results}
    renamed = {t.job: f"{GPU_RULE}/{t.job.replace('/', '-')}" for t in missing.values() if t.gpu}
    job_of = {name: renamed.get(task.job, task.job) for name, task in missing.items()}
    job_of |= dict.fromkeys(undelivered, DOWNLOAD)
    jobs: dict[str, Job] = {}
    for name, task in missing.items():
        job = jobs.setdefault(job_of[name], Job(job_of[name].partition("/")[0]))
        inputs = set(task.input_names)
        sizes = [megabytes(each) for each in inputs]
        job.tasks.append(name)
        job.needs |= {job_of[each] for each in inputs if each in job_of} - {job_of[name]}
        job.input_mb = max(job.input_mb, sum(sizes))
        training = task.seconds * max(max(sizes, default=0) / USUAL_INPUT_MB, 1)
        job.seconds += training / (GPU_SPEED_UP if task.gpu else 1)
        job.seconds += QUICK_TASK_SECONDS + QUICK_SECONDS_A_MB * sum(sizes)
    return jobs


def grouped(jobs: dict[str, Job], seconds: float, side_by_side: int) -> dict[str, Job]:
    """Short jobs of one rule are joined into ones of about `seconds`, enough to fill the cores.

    Only jobs at the same depth of the graph are joined, so none comes to wait for itself.
    """
    depths, alike = {DOWNLOAD: 0}, defaultdict(list)
    for name in TopologicalSorter({n: job.needs for n, job in jobs.items()}).static_order():
        if name in jobs:
            depths[name] = 1 + max((depths[each] for each in jobs[name].needs), default=0)
    for name, job in jobs.items():
        if job.seconds < seconds:
            alike[depths[name], job.rule].append(name)

    joined: dict[str, str] = {}
    for names in alike.values():
        total = sum(jobs[name].seconds for name in names)
        count = side_by_side * math.ceil(total / seconds / side_by_side)
        for group in _shared_out({name: jobs[name].seconds for name in names}, count):
            if others := len(group) - 1:
                joined |= dict.fromkeys(group, f"{group[0]}-and-{others}-more")

    result: dict[str, Job] = {}
    for name, job in jobs.items():
        whole = result.setdefault(joined.get(name, name), Job(job.rule))
        whole.tasks += job.tasks
        whole.needs |= {joined.get(each, each) for each in job.needs}
        whole.seconds += job.seconds
        whole.input_mb = max(whole.input_mb, job.input_mb)
    return result


def _shared_out(seconds: dict[str, float], count: int) -> list[list[str]]:
    """Longest first, each to the group with the least so far."""
    groups: list[list[str]] = [[] for _ in range(min(count, len(seconds)))]
    loads = [(0.0, index) for index in range(len(groups))]
    for name in sorted(seconds, key=lambda name: -seconds[name]):
        load, index = loads[0]
        groups[index].append(name)
        heapq.heapreplace(loads, (load + seconds[name], index))
    return groups
