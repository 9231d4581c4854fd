"""Runs one job: `python -m driftline.workflow.job RECIPE`."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from driftline.errors import InputError
from driftline.startup import collect_less
from driftline.store.files import read_json, write_json
from driftline.store.tasks import Graph
from driftline.workflow import gpus, lifeline, links
from driftline.workflow.publish import publish
from driftline.workflow.workspace import Workspace

THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS")
KILLED = "it was killed, perhaps for lack of memory or time"


class Runner:
    """Runs one job's tasks. A task that fails does not stop the others."""

    def __init__(self, workspace: Workspace, recipe: dict[str, Any]) -> None:
        self.workspace, self.recipe, self.job = workspace, recipe, recipe["job"]
        self.causes: dict[str, str] = {}
        self.receipt: dict[str, Any] = {"results": {}, "computed": []}

    def run(self) -> None:
        if "graph" in self.recipe:
            self._compute()
        else:
            self._attempt(self.job, self._download if "download" in self.recipe else self._publish)
        if self.causes:
            self._write(self.workspace.causes(self.job), self.causes)
            sys.exit(next(iter(self.causes.values())))
        self._write(self.workspace.receipt(self.job), self.receipt)

    def _compute(self) -> None:
        graph = self.workspace.graph_of(self.recipe, self.recipe["needs"])
        self._make(graph)
        if not self.causes:
            self.receipt["results"] = {name: graph.results[name] for name in graph.tasks}
            self._link(links.stored_targets(self.recipe["links"], graph, self.workspace.store))

    def _make(self, graph: Graph) -> None:
        for name, task in graph.tasks.items():
            make = partial(graph.make, name, self.workspace.store)
            if lacking := [each for each in task.input_names if not graph.has(each)]:
                # Unless its task failed here, Snakemake was told to leave out its job.
                cause = f"'{lacking[0]}' is out of date. Make it first."
                self.causes = self.causes or {name: cause}
            elif name not in graph.results and self._attempt(name, make):
                print(f"computed {name}", flush=True)
                self.receipt["computed"].append(name)

    def _download(self) -> None:
        from driftline.downloads.cache import Cache, Download  # Other jobs do without these.
        from driftline.downloads.fetch import fetch

        download, cache = Download(**self.recipe["download"]), Cache(Path(self.recipe["cache"]))
        fetch(download, cache)
        self._link(cache.delivered(download))

    def _publish(self) -> None:
        plan = read_json(self.workspace.plan)
        graph = self.workspace.graph_of(plan, plan["links"])
        if self.recipe.get("has_placeholders"):  # Snakemake ran nothing after the failed jobs.
            self._make(graph)
        if not self.causes:
            publish(graph, plan["timed"], self.workspace, plan["partial"], self.recipe["wanted"])

    def _link(self, targets: dict[str, Path]) -> None:
        lifeline.end_if_replaced()
        out = self.workspace.out
        links.place(links.links_of(out / self.recipe["output"], targets, out))

    def _attempt(self, name: str, work: Callable[[], Any]) -> Any:
        # Written beforehand, as a job that is killed can say nothing.
        self._write(self.workspace.causes(self.job), self.causes | {name: KILLED})
        try:
            return work()
        except InputError as error:
            self.causes[name] = str(error)
        except (Exception, SystemExit) as error:  # A user's class may call sys.exit.
            traceback.print_exc()
            self.causes[name] = f"{type(error).__name__}: {' '.join(str(error).split())}"

    def _write(self, path: Path, value: Any) -> None:
        lifeline.end_if_replaced()
        write_json(path, value)


def main() -> None:
    # Sums round differently on more threads, and results must not depend on --cores. The
    # libraries read these when they are imported, which is later.
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES})
    collect_less()
    lifeline.end_if_replaced()
    workspace, recipe = Workspace.around(path := Path(sys.argv[1])), read_json(path)
    if not recipe.get("on_a_node"):
        lifeline.follow()
    choice = recipe.get("gpus")
    with gpus.claim(choice, workspace.gpu_claims) if choice else nullcontext():
        Runner(workspace, recipe).run()
    # Unloading torch takes as long as a quick job's work. A user's class may have files to close.
    if not any(task["root"] for task in recipe.get("graph", {}).get("tasks", {}).values()):
        sys.stdout.flush()
        os._exit(0)


if __name__ == "__main__":
    main()
