"""A study's jobs: what each makes and waits for, and how long it should take."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from driftline.downloads.cache import Download
from driftline.store.objects import Store
from driftline.workflow.graph.builder import Builder
from driftline.workflow.graph.expand import Expansion

PUBLISH, PUBLISH_WITH_PLACEHOLDERS = "publish", "publish_with_placeholders"

# Estimates need only be within a factor of a few: limits are generous, and grow on a retry.
USUAL_INPUT_MB = 1.2  # ten minutes of 96 channels, for which a task's `seconds` hold
QUICK_TASK_SECONDS, QUICK_SECONDS_A_MB = 0.2, 0.1


@dataclass
class Job:
    tasks: list[str] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)  # other jobs
    surveys: set[str] = field(default_factory=set)  # that check its parts, before it trains
    files: list[str] = field(default_factory=list)  # the user's own
    download: Download | None = None
    is_done: bool = True  # All that it makes is in the store, or in the download cache.
    gpu: bool = False
    seconds: float = 0
    input_mb: float = 0  # of its largest task


def kind_of(job: str) -> str:
    """Its rule, without any method: `fit` for `fit_unspc/default/velocity`."""
    return job.partition("/")[0].partition("_")[0]


def plan_jobs(expansion: Expansion, store: Store) -> dict[str, Job]:
    """The jobs in dependency order. Results that are already stored are entered in the graph."""
    graph, jobs, word = expansion.graph, defaultdict[str, Job](Job), Builder().word
    job_of = {name: task.job for name, task in graph.tasks.items()}
    by_path, awaited = {path: name for name, path in graph.files.items()}, dict[str, float]()
    for download in (*expansion.cached, *expansion.downloads):
        job = jobs[name := f"download/{word(download.path)}"]
        job.download, job.is_done = download, download not in expansion.downloads
        for path in download.members or [download.path]:
            job_of[file := by_path[str(expansion.cache.path(path))]] = name
            awaited |= {} if job.is_done else {file: download.size / max(len(download.members), 1)}
    graph.look_up(store, awaited)

    @cache
    def megabytes(name: str) -> float:
        """A recording is about the size of its file. Anything else is small until it is made."""
        if name in graph.files:
            size = awaited[name] if name in awaited else Path(graph.files[name]).stat().st_size
            return size / 1e6
        if kind_of(job_of[name]) == "bin":
            return sum(map(megabytes, graph.tasks[name].input_names))
        made = graph.results.get(name)
        return store.path(made.digest).stat().st_size / 1e6 if made else 0

    for name, task in graph.tasks.items():
        job, inputs = jobs[task.job], dict.fromkeys(task.input_names)
        job.tasks.append(name)
        job.needs |= {job_of[each] for each in inputs if each in job_of} - {task.job}
        job.files += [graph.files[each] for each in inputs if each not in job_of]
        if name not in graph.results:
            sizes = [*map(megabytes, inputs)]
            each_case = sum(sizes) / len(task.inputs.get("cases", [1]))
            job.seconds += task.seconds * (max(each_case / USUAL_INPUT_MB, 1) if task.grows else 1)
            job.seconds += QUICK_TASK_SECONDS + QUICK_SECONDS_A_MB * sum(sizes)
            job.is_done, job.gpu = False, job.gpu or task.gpu
            job.input_mb = max(job.input_mb, sum(sizes))
    surveys = {name: job.needs for name, job in jobs.items() if kind_of(name) == "survey"}
    for name, job in jobs.items():
        if kind_of(name) in ("fit", "adapt"):
            job.surveys = {each for each, parts in surveys.items() if job.needs & parts}
    sorter = TopologicalSorter({name: job.needs | job.surveys for name, job in jobs.items()})
    return {name: jobs[name] for name in sorter.static_order()}


def seconds_to_finish(jobs: dict[str, Job]) -> dict[str, float]:
    """Each job's critical path in seconds. The run ends soonest if the longest start first."""
    found = defaultdict[str, float](float)
    for name, job in reversed(jobs.items()):
        found[name] += job.seconds
        for each in job.needs:
            found[each] = max(found[each], found[name])
    return found
