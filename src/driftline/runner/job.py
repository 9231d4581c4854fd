"""Runs one job: `python -m driftline.runner.job JOB`, in a study's working folder."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from driftline.errors import InputError
from driftline.runner import gpus, lifeline
from driftline.runner.workspace import DOWNLOAD, PUBLISH, Workspace
from driftline.startup import collect_less
from driftline.store.files import read_json, write_json

THREAD_VARIABLES = ("OMP", "MKL", "OPENBLAS")
KILLED = "it was killed, perhaps for lack of memory or time"


class Runner:
    """A task that fails does not stop the job's others."""

    def __init__(self, workspace: Workspace, job: str) -> None:
        self.workspace, self.job, self.spec = workspace, job, read_json(workspace.spec(job))
        self.causes: dict[str, str] = {}

    def run(self) -> None:
        results, computed = {}, []
        if self.job in (DOWNLOAD, PUBLISH):
            self._attempt(self.job, self._download if self.job == DOWNLOAD else self._publish)
        else:
            graph = self.workspace.graph_of(self.spec)
            for name, task in graph.tasks.items():
                ready = all(i in graph.results or i in graph.files for i in task.input_names)
                if ready and self._attempt(name, partial(graph.make, name, self.workspace.store)):
                    print(f"computed {name}", flush=True)
                    computed.append(name)
            results = {name: graph.results.get(name) for name in graph.tasks}
        if self.causes:
            self._write(self.workspace.causes(self.job), self.causes)
            sys.exit(next(iter(self.causes.values())))
        self._write(self.workspace.ref(self.job), {"results": results, "computed": computed})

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

    # Other jobs do without the libraries of these two.

    def _download(self) -> None:
        from driftline.downloads.cache import Cache, Download
        from driftline.downloads.fetch import fetch_all

        downloads = [Download(**each) for each in self.spec["downloads"]]
        fetch_all(downloads, Cache(Path(self.spec["cache"])))

    def _publish(self) -> None:
        from driftline.runner.publish import publish

        graph = self.workspace.graph_of(self.spec)
        publish(graph, self.spec["timed"], self.workspace, partial=self.spec["partial"])


def main() -> None:
    # Sums round differently on more threads, and results must not depend on --cores. The
    # libraries read these when they are imported, which is later.
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in THREAD_VARIABLES})
    collect_less()
    lifeline.end_if_replaced()
    workspace = Workspace.at(Path.cwd())
    runner = Runner(workspace, sys.argv[1])
    if not runner.spec.get("on_a_node"):
        lifeline.follow()
    choice = runner.spec.get("gpus")
    with gpus.claim(choice, workspace.gpu_claims) if choice else nullcontext():
        runner.run()


if __name__ == "__main__":
    main()
