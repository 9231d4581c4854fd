"""The inputs and resources of each rule's jobs, as functions of their wildcards."""

import math
import re
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient, local

from driftline.errors import choices
from driftline.report.contents import OUTLINE, captions_in
from driftline.store.files import read_json
from driftline.workflow import cluster
from driftline.workflow.graph.drawing import kind_of_figure
from driftline.workflow.jobs import PUBLISH, Job, kind_of
from driftline.workflow.lifecycle import Workflow
from driftline.workflow.publish import is_published, scoring_tasks

OfJob = Callable[[Any], Any]


class Jobs:
    """The jobs of one rule. Paths are `local`, as they have any module's prefix already."""

    def __init__(self, workflow: Workflow, rule: str, *wildcards: str) -> None:
        self.workflow, self.rule, self.kind = workflow, rule, kind_of(rule)
        workflow.wildcards[rule] = wildcards
        self._name = "/".join([rule, *(f"{{{each}}}" for each in wildcards)])
        self.log = f"{workflow.request.work}/logs/{self._name}.log"
        self.benchmark = f"{workflow.request.work}/benchmarks/{self._name}.tsv"

    def name(self, wildcards: Any) -> str:
        return self._name.format_map(dict(wildcards.items()))

    def job(self, wildcards: Any) -> Job:
        """A compute node does not plan: its recipe is the only input that it needs to know of."""
        if not self.workflow.is_main:
            recipe = read_json(self.workflow.workspace.recipe(self.name(wildcards)))
            return Job(gpu=recipe.get("needs_gpu", False))
        self.workflow.wanted.add(self.kind)
        jobs = self.workflow.plan(self.kind).jobs
        if (name := self.name(wildcards)) not in jobs:
            known = [self.workflow.output_of(each) for each in jobs if kind_of(each) == self.kind]
            raise WorkflowError(
                f"The study has no such result. {choices(self.workflow.output_of(name), known)}"
            )
        return jobs[name]

    def recipe(self, wildcards: Any) -> str:
        self.job(wildcards)
        work = Path(self._rule("index").output[0]).parent
        return local(f"{work}/recipes/{self.name(wildcards)}.json")

    def needs(self, *kinds: str) -> OfJob:
        """The outputs of the jobs of these kinds that it reads."""

        def outputs(wildcards: Any) -> list[str]:
            job = self.job(wildcards)
            return self._outputs([each for each in job.needs if kind_of(each) in kinds], job)

        return outputs

    def files(self, wildcards: Any) -> list[str]:
        """Their dates do not count. Snakemake could not take one with a brace or a future date."""
        paths = self.job(wildcards).files
        return [ancient(p) for p in paths if "{" not in p and Path(p).stat().st_mtime < time.time()]

    def survey(self, wildcards: Any) -> list[str]:
        """Bad input is refused before any training. A lone model of one day needs no other day."""
        job, workflow = self.job(wildcards), self.workflow
        is_lone = self.kind == "fit" and len(job.needs) == 1 and "score" not in workflow.wanted
        return [] if is_lone else self._outputs(job.surveys, job)

    def priority(self, wildcards: Any) -> int:
        if not self.workflow.is_main:
            return 0
        return math.ceil(self.workflow.plan("bin").priorities[self.name(wildcards)])

    @property
    def resources(self) -> dict[str, Any]:
        """A cluster's setting that is not given stays open to `--default-resources`."""
        site = self.workflow.site
        found: dict[str, Any] = {
            "runtime": lambda wildcards, attempt: self._request(wildcards, attempt)[0],
            "mem_mb": lambda wildcards, attempt: self._request(wildcards, attempt)[1],
        }
        if site.account:
            found["slurm_account"] = site.account
        trains = self.kind in ("fit", "adapt")
        if site.partition or (trains and site.gpu_partition):
            found["slurm_partition"] = lambda w: site.partition_for(self.job(w).gpu) or None
        if trains:
            found["gpu"] = lambda w: 1 if self.job(w).gpu else None
        if trains and site.gpu_type:
            found["gpu_model"] = lambda w: site.gpu_type if self.job(w).gpu else None
        return found

    def _request(self, wildcards: Any, attempt: int) -> tuple[int, int]:
        job, site, partition = self.job(wildcards), self.workflow.site, None
        if self.workflow.on_slurm:
            given = self._rule(self.rule).resources.get("slurm_partition").raw
            partition = given if isinstance(given, str) else site.partition_for(job.gpu)
        return cluster.request(self.rule, job, attempt, partition)

    def _outputs(self, jobs: Collection[str], by: Job) -> list[str]:
        """A job with all its results waits for no other, which would make it run again."""
        planned = self.workflow.plan(self.kind).jobs if jobs else {}
        kept = (each for each in sorted(jobs) if planned[each].is_done or not by.is_done)
        return [local(self.workflow.output_of(each)) for each in kept]

    def _rule(self, name: str) -> Any:
        return getattr(self.workflow.rules, name).rule


class Publishing(Jobs):
    """The jobs that copy the whole report, its `figures`, or the one `file` that is asked for."""

    def __init__(self, workflow: Workflow, rule: str, *wildcards: str) -> None:
        super().__init__(workflow, rule, *wildcards)
        self._jobs: dict[str, Job] = {}

    def job(self, wildcards: Any) -> Job:
        workflow, name = self.workflow, self.name(wildcards)
        workflow.wanted.add(self.rule)
        plan = workflow.plan()
        if name not in self._jobs:
            wanted = wildcards.get("file", "" if self.rule == PUBLISH else "figures")
            needs = {plan.graph.tasks[task].job for task in self._tasks(wanted)}
            is_done = all(plan.jobs[each].is_done for each in needs)
            is_done = is_done and is_published(plan.graph, workflow.workspace, wanted)
            outputs = [
                Path(each.apply_wildcards(dict(wildcards.items())))
                for each in self._rule(self.rule).output
            ]
            self._jobs[name] = Job(needs=needs, is_done=is_done)
            if plan.is_written:
                after = replace(self._jobs[name], needs=needs | {PUBLISH} - {name})
                plan.write_recipe(name, {"wanted": wanted}, after, outputs)
                workflow.forget(outputs if is_done else [])
        return self._jobs[name]

    def whole(self, wildcards: Any) -> list[str]:
        """If the whole report is to be published too, that goes first, so none is half replaced."""
        is_done, plan = self.job(wildcards).is_done, self.workflow.plan()
        waits = PUBLISH in self.workflow.wanted and (plan.is_published or not is_done)
        return [local(str(self.workflow.page))] if waits else []

    def _tasks(self, wanted: str) -> list[str]:
        graph = self.workflow.plan().graph
        if not wanted:
            return [graph.last]
        if wanted == "figures":
            return [name for name, task in graph.tasks.items() if task.step.endswith(":figures")]
        is_in_a_list = self.workflow.request.collection
        study, _, file = wanted.partition("/") if is_in_a_list else ("", "", wanted)
        if study not in (studies := scoring_tasks(graph)):
            raise WorkflowError(f"There is no study '{study}'. {choices(study, studies)}")
        datasets = [each["name"] for each in studies[study].settings["descriptions"]]
        folder, _, figure = file.partition("/")
        task = f"figures/{kind_of_figure(figure, datasets)}" if folder == "figures" else "tables"
        task = "report" if file == "report.html" else task
        return [f"{study}/{task}" if study else task]


def awaited(workflow: Workflow, what: str) -> list[str]:
    return [*map(local, workflow.awaited.get(what, []))]


def outputs_of(workflow: Workflow, *kinds: str) -> OfJob:
    def outputs(_: Any) -> list[str]:
        jobs = workflow.plan(kinds[0]).jobs
        return [local(workflow.output_of(job)) for job in jobs if kind_of(job) in kinds]

    return outputs


def scores_of(workflow: Workflow) -> list[str]:
    results, studies = Path(workflow.page).parent, scoring_tasks(workflow.plan().graph)
    return [local(str(results / each / "scores.csv")) for each in studies]


class Captions:
    """The captions of a folder's tables or figures, as reStructuredText, read on demand."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def __repr__(self) -> str:
        return f"{self.folder}/{OUTLINE}"

    def of(self, file: str) -> str:
        captions = dict(captions_in(read_json(Path(repr(self)))))
        return re.sub(r"[^\w\s]|_", r"\\\g<0>", captions[file])
