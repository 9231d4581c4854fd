"""Planning tells Snakemake what is out of date, since its own triggers cannot.

They miss an edited module, and an input changed under an old mtime. So each job has a recipe file
as an input. That of a job with work to do is new. Any other gets an old date, and the job's output
is linked from the store, so Snakemake finds nothing to do.
"""

import json
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from driftline.store.files import read_json, write_json
from driftline.store.objects import remove
from driftline.workflow import gpus, links, publish
from driftline.workflow.graph.expand import Expansion
from driftline.workflow.jobs import Job, plan_jobs, seconds_to_finish
from driftline.workflow.workspace import Workspace

LONG_AGO = 1e9


class Plan:
    def __init__(
        self, expansion: Expansion, workspace: Workspace, output_of: Callable[[str], Path]
    ) -> None:
        """`output_of` gives a job's output, by the patterns in the rules."""
        self.expansion, self.workspace, self.output_of = expansion, workspace, output_of
        self.graph, self.store = expansion.graph, workspace.store
        self.jobs = plan_jobs(expansion, self.store)
        self.priorities = seconds_to_finish(self.jobs)
        self.is_published = publish.is_published(self.graph, workspace)
        self.is_written = False
        self._made: dict[str, float] = {}  # when the outputs of the jobs that are done were

    def write(self, is_dry: bool, on_cluster: bool) -> None:
        """A dry run adds missing links, but changes none that a user can see."""
        workspace, self.is_written = self.workspace, True
        outputs = {name: self.output_of(name) for name in self.jobs}
        wanted = {
            name: links.links_of(outputs[name], self._targets(job), workspace.out)
            for name, job in self.jobs.items()
            if job.is_done
        }
        if not is_dry:
            self._clear_outdated(outputs, wanted)
            whole = {"graph": self.graph.to_json(), "timed": self.expansion.timed}
            whole["links"] = {
                name: [str(output.relative_to(workspace.out)), self._link_names(self.jobs[name])]
                for name, output in outputs.items()
            }
            write_json(workspace.plan, whole | {"partial": self.expansion.partial})
        for name, job in self.jobs.items():
            output = outputs[name]
            if job.is_done and not links.are_in_place(wanted[name]):
                if output.is_relative_to(workspace.work):
                    remove(output)
                if not is_dry or not output.exists():
                    links.place(wanted[name])
                else:  # Until a run mends the link, it is out of date.
                    job.is_done = False
            recipe = {} if is_dry else self._recipe(job, output, on_cluster)
            self.write_recipe(name, recipe, job, [output])

    def write_recipe(
        self, name: str, recipe: dict[str, Any], job: Job, outputs: list[Path]
    ) -> None:
        """Dates it and the outputs so that the job runs unless it is done, whatever the clocks."""
        (path := self.workspace.recipe(name)).parent.mkdir(parents=True, exist_ok=True)
        # Snakemake passes over a new file that has its old content.
        path.write_text(json.dumps(recipe | {"job": name, "planned": time.time()}))
        present = [*filter(Path.exists, outputs)]
        if job.is_done and present == outputs:
            os.utime(path, (LONG_AGO, LONG_AGO))
            newest = max([LONG_AGO, *(self._made.get(each, 0) for each in job.needs | job.surveys)])
            for each in (*outputs, *filter(Path.exists, [self.workspace.benchmark(name)])):
                if links.made_at(each) < newest:
                    links.set_made_at(each, newest + 0.001)
            self._made[name] = max(max(links.made_at(e), e.stat().st_mtime) for e in outputs)
            return
        for each in present:
            if links.made_at(each) >= (planned := path.stat().st_mtime):
                links.set_made_at(each, planned - 1)

    def updated_expansion(self) -> Expansion:
        """With what this run has fetched and made, once every recording is binned."""
        old = self.expansion
        graph = self.workspace.graph_of(read_json(self.workspace.plan), self.jobs)
        return replace(old, graph=graph, downloads=[], cached=old.cached + old.downloads)

    def _clear_outdated(self, outputs: dict[str, Path], wanted: Mapping[str, links.Links]) -> None:
        workspace = self.workspace
        kept = {link for own in wanted.values() for link in own}
        known = {*publish.results_kept(publish.read_provenance(workspace.results)).values()}
        last = (read_json(workspace.plan) or {"links": {}})["links"].values()
        named = {workspace.out / output / name for output, names in last for name in names}
        named |= {
            path / n for job, path in outputs.items() for n in self._link_names(self.jobs[job])
        }
        strangers = [
            each
            for folder in links.VISIBLE
            for each in links.clear(workspace.results / folder, kept, named, self.store, known)
        ]
        links.check_free(outputs.values(), strangers)
        for name in outputs.keys() - wanted.keys():
            remove(outputs[name])

    def _link_names(self, job: Job) -> dict[str, str]:
        """Each with its task."""
        names = self.expansion.links
        return {names[task]: task for task in reversed(job.tasks) if task in names}

    def _targets(self, job: Job) -> dict[str, Path]:
        if job.download:
            return self.expansion.cache.delivered(job.download)
        return links.stored_targets(self._link_names(job), self.graph, self.store)

    def _recipe(self, job: Job, output: Path, on_cluster: bool) -> dict[str, Any]:
        recipe: dict[str, Any] = {"output": str(output.relative_to(self.workspace.out))}
        if job.download:
            cache = self.expansion.cache
            return recipe | {"cache": str(cache.root), "download": asdict(job.download)}
        return recipe | {
            "graph": self.graph.part(job.tasks).to_json(),
            "needs": sorted(job.needs),
            "links": self._link_names(job),
            "on_a_node": on_cluster,
            "needs_gpu": job.gpu,
            "gpus": gpus.visible() if job.gpu and not on_cluster else [],
        }


def is_up_to_date(expansion: Expansion, workspace: Workspace) -> bool:
    """Whether the results are published and the last plan's links in place. Follows `plan_jobs`."""
    graph, last = expansion.graph, read_json(workspace.plan)
    if not last or not publish.is_published(graph, workspace):
        return False
    for output, names in last["links"].values():
        if not graph.results.keys() >= {*names.values()}:
            return False
        targets = links.stored_targets(names, graph, workspace.store)
        if not links.are_in_place(links.links_of(workspace.out / output, targets, workspace.out)):
            return False
    return last["graph"]["tasks"].keys() == graph.tasks.keys()
