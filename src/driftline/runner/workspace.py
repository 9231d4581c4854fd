"""Where a study's things are, inside the output folder.

store/           shared by all studies
<name>/          the published results
.work/<name>/    Snakemake's working folder: a spec, a log and a ref for each job of this round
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
DOWNLOAD, PUBLISH = "download/all", "publish/all"  # the first and last jobs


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
    def at(cls, work: Path) -> "Workspace":
        return cls(work.parents[1], work.name)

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
    def schedule(self) -> Path:
        """The jobs still to run, each with those it waits for."""
        return self.work / "schedule.json"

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

    def spec(self, job: str) -> Path:
        return self.work / "jobs" / f"{job}.json"

    def log(self, job: str) -> Path:
        return self.work / "logs" / f"{job}.log"

    def slurm_logs(self, job: str) -> list[Path]:
        return list(self.work.glob(f".snakemake/slurm_logs/rule_{job}/*.log"))

    def ref(self, job: str) -> Path:
        return self.work / "refs" / f"{job}.ref"

    def causes(self, job: str) -> Path:
        """Why each of a job's failed tasks failed."""
        return self.work / "causes" / f"{job}.json"

    def graph_of(self, spec: dict[str, Any]) -> Graph:
        """A job's tasks, with the results known when it was planned and those made since."""
        graph = Graph.from_json(spec["graph"])
        for other in spec["reads"]:
            graph.results |= results_from_json(read_json(self.ref(other))["results"])
        return graph

    def clear(self) -> None:
        """Of all that an earlier run left, but its checkpoints and the plan that `gc` reads."""
        specs = set(self.work.glob("jobs/*")) - {self.spec(PUBLISH).parent}
        for path in (*specs, self.work / "logs", *self.store.own_drafts()):
            remove(path)
        self.clear_round([])
        self.results.mkdir(exist_ok=True)

    def clear_round(self, jobs: Iterable[str]) -> None:
        for folder in ("refs", "causes", ".snakemake"):
            remove(self.work / folder)
        for job in jobs:
            remove(self.log(job))

    def keep_log(self, log: Path) -> Path:
        """A failed job's name may come up again in the next round, for its other tasks."""
        (folder := self.work / "logs/failed").mkdir(parents=True, exist_ok=True)
        return log.rename(folder / f"{len(list(folder.iterdir())) + 1}-{log.name}")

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
