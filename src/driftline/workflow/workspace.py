"""Where a study's things are, inside the output folder.

store/           shared by all studies
<name>/          the published results
.work/<name>/    each job's recipe, log, benchmark and receipt, and outputs that only jobs read
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from driftline.errors import InputError
from driftline.store.files import lock, read_json, try_lock
from driftline.store.objects import Store, remove
from driftline.store.tasks import Graph, results_from_json

WORK = ".work"
PROVENANCE = "provenance.json"


def store_in(out: Path, writer: str = "") -> Store:
    return Store(out / "store", writer)


@dataclass(frozen=True)
class Workspace:
    out: Path
    name: str

    def __post_init__(self) -> None:
        nearest = next(path for path in (self.out, *self.out.parents) if path.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, so it cannot hold results. Change --out.")

    @classmethod
    def around(cls, recipe: Path) -> "Workspace":
        work = next(each for each in recipe.absolute().parents if each.parent.name == WORK)
        return cls(work.parents[1], work.resolve().name)

    @property
    def store(self) -> Store:
        return store_in(self.out, self.name)

    @property
    def results(self) -> Path:
        return self.out / self.name

    @property
    def edited(self) -> Path:
        """For copies of published files that were changed by hand, and then published over."""
        return self.out / f"{self.name}.edited"

    @property
    def work(self) -> Path:
        return self.out / WORK / self.name

    @property
    def plan(self) -> Path:
        """The whole graph of the latest run."""
        return self.work / "plan.json"

    @property
    def error(self) -> Path:
        """What Snakemake leaves for `driftline run` to say."""
        return self.work / "error.json"

    @property
    def snakemake_log(self) -> Path:
        return self.work / "snakemake.log"

    @property
    def submitted(self) -> Path:
        """Exists while a cluster may have jobs of this study."""
        return self.work / "submitted"

    @property
    def gpu_claims(self) -> Path:
        return self.out / WORK / ".gpus"

    def recipe(self, job: str) -> Path:
        return self.work / "recipes" / f"{job}.json"

    def log(self, job: str) -> Path:
        return self.work / "logs" / f"{job}.log"

    def benchmark(self, job: str) -> Path:
        return self.work / "benchmarks" / f"{job}.tsv"

    def receipt(self, job: str) -> Path:
        """The keys and digests of what a job made in this run."""
        return self.work / "receipts" / f"{job}.json"

    def causes(self, job: str) -> Path:
        """Why each of a job's failed tasks failed."""
        return self.work / "causes" / f"{job}.json"

    def receipts(self, jobs: Iterable[str]) -> list[dict[str, Any]]:
        return [*filter(None, (read_json(self.receipt(job)) for job in jobs))]

    def graph_of(self, planned: dict[str, Any], jobs: Iterable[str]) -> Graph:
        """With the results known when it was planned, and those that these jobs have made since."""
        graph = Graph.from_json(planned["graph"])
        for receipt in self.receipts(jobs):
            graph.results |= results_from_json(receipt["results"])
        return graph

    def clear(self) -> None:
        """Of what an earlier run left that this one could mistake for its own."""
        left = self.work / "receipts", self.work / "causes", self.error, *self.store.own_drafts()
        for path in left:
            remove(path)
        self.results.mkdir(exist_ok=True)

    def locked(self) -> IO[str]:
        """Keeps out other runs of this study, for as long as the result stays open."""
        with self.keeping_out_gc():  # which tries this lock too
            if held := try_lock(self.work / "lock"):
                return held
        raise InputError(
            f"'{self.name}' is already running in {self.out}. Wait, or choose another --out."
        )

    def is_running(self) -> bool:
        if free := try_lock(self.work / "lock"):
            free.close()
        return not free or self.submitted.exists()

    def keeping_out_gc(self) -> IO[str]:
        """For the time between finding a result in the store and writing down that it is in use."""
        return lock(self.store.lock_file, shared=True)
