"""A SLURM cluster: its settings, what a job asks of it, and the jobs in its queue."""

import getpass
import math
import os
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from driftline.config.locate import WORKFLOW
from driftline.errors import InputError
from driftline.store.digests import digest_value
from driftline.workflow.graph.expand import Device
from driftline.workflow.jobs import Job, kind_of
from driftline.workflow.workspace import Workspace

PROFILE = WORKFLOW / "profiles/slurm"
# Snakemake's executor passes paths through a shell, and SLURM reads % in that of a log.
SPECIAL = re.compile(r"""["'`$\\%]""")

SPARE_MINUTES, MARGIN, MOST_MINUTES = 10, 2, 8 * 60
BASE_MB, CUDA_MB, MOST_MB = 2000, 4000, 32_000
# Training holds several float copies of its counts; reading holds at most a file or two.
MB_FOR_AN_INPUT_MB = {"fit": 50, "adapt": 50, "predict": 50, "bin": 2, "split": 2}
# Snakemake looks at the queue at least every three minutes, and so finds a finished job sooner.
POLL_SECONDS, POLLS_UNTIL_LOST = 60, 5
PENDING = "Pending: "


@dataclass(frozen=True)
class Cluster:
    partition: str = ""
    account: str = ""
    gpu_partition: str = ""
    gpu_type: str = ""

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Cluster":
        """A setting that is not given comes from its variable, such as DRIFTLINE_PARTITION."""
        return cls(
            *(str(given.get(k) or os.environ.get(f"DRIFTLINE_{k.upper()}", "")) for k in SETTINGS)
        )

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.]*", self.gpu_type, re.ASCII):
            raise InputError(
                f"Snakemake takes only letters, digits, _ and . in a GPU type, and not "
                f"'{self.gpu_type}'. Name a GPU partition instead."
            )

    def pick_device(self, asked: str) -> Device:
        """The submit host cannot see the nodes' GPUs, so `auto` goes by the settings."""
        named = bool(self.gpu_type or self.gpu_partition)
        return "cuda" if asked == "cuda" or (asked == "auto" and named) else "cpu"

    def partition_for(self, gpu: bool) -> str:
        return (self.gpu_partition if gpu else "") or self.partition


SETTINGS = [field.name for field in fields(Cluster)]


def request(name: str, job: Job, attempt: int = 1, partition: str | None = None) -> tuple[int, int]:
    """The minutes and MB to ask for. They double on each retry, up to our and SLURM's limits."""
    minutes = SPARE_MINUTES + math.ceil(MARGIN * job.seconds / 60)
    for_inputs = math.ceil(MB_FOR_AN_INPUT_MB.get(kind_of(name), 1) * job.input_mb)
    mb = BASE_MB + CUDA_MB * job.gpu + for_inputs
    limits = (MOST_MINUTES, MOST_MB) if partition is None else _limits(partition)
    return min(minutes << attempt - 1, limits[0]), min(mb << attempt - 1, limits[1])


@cache
def _limits(partitions: str) -> tuple[int, int]:
    """Ours, or those of the most generous of these or of the default one, where SLURM tells."""
    minutes, mb = [], []
    for name, *known in _ask("sinfo", "--exact", "--format", "%P|%l|%m") or ():
        is_meant = name.rstrip("*") in partitions.split(",") if partitions else "*" in name
        if is_meant and len(known) == 2:
            time_limit = re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", known[0])
            days, hours, rest = map(int, time_limit.groups("0")) if time_limit else (1, 0, 0)
            minutes.append((24 * days + hours) * 60 + rest)
            sizes = map(int, re.findall(r"\d+", known[1]))
            mb += [size for size in sizes if size > 1]  # 1 is unset.
    longest, largest = max(minutes, default=MOST_MINUTES), max(mb, default=MOST_MB)
    return min(longest, MOST_MINUTES), min(largest, MOST_MB)


def check_usable(workspace: Workspace) -> None:
    if not shutil.which("sbatch"):
        raise InputError(
            "there is no sbatch here. Run on a cluster's submit host, or without SLURM."
        )
    for path in (workspace.work, WORKFLOW):
        if found := SPECIAL.search(str(path)):
            raise InputError(f"SLURM jobs cannot be given {path}. Use a path without {found[0]}.")


def job_prefix(workspace: Workspace) -> str:
    """Tells this study's jobs from all others of the same user."""
    return f"driftline-{digest_value(str(workspace.work.resolve()))[:12]}"


def queued(workspace: Workspace) -> dict[str, str] | None:
    """The study's jobs by id, each with why it is pending if it is; None if SLURM is silent."""
    rows = _ask("squeue", "--user", getpass.getuser(), "--format", "%i|%j|%T|%r")
    prefix = job_prefix(workspace)
    if rows is None:
        return None
    return {
        id_: state[-1] if state[:1] == ["PENDING"] else ""
        for id_, name, *state in rows
        if name.startswith(prefix)
    }


def watch(workspace: Workspace, snakemake: Any, say: Callable[[str], None]) -> None:
    """Says why jobs wait, and fails those that SLURM has dropped, so that they are tried again.

    Snakemake would wait for ever on one that is pre-empted and not requeued.
    """
    pause = float(os.environ.get("DRIFTLINE_POLL_SECONDS", POLL_SECONDS))
    said, absences = "", Counter[str]()
    while True:
        time.sleep(pause)
        if not snakemake.scheduler or (jobs := queued(workspace)) is None:
            continue
        executor = snakemake.scheduler._executor  # It has no public way to drop a job.
        reasons = Counter(filter(None, jobs.values()))
        text = ", ".join(f"{count} for {reason}" for reason, count in sorted(reasons.items()))
        if text not in ("", said):
            say(f"{PENDING}SLURM holds {text}.")
        said, lost = text, []
        with executor.lock:
            for each in [*executor.active_jobs]:
                id_ = each.external_jobid
                is_queued = id_ in jobs or "_" in id_  # Arrays have _.
                absences[id_] = 0 if is_queued else absences[id_] + 1
                if absences[id_] >= POLLS_UNTIL_LOST:
                    executor.active_jobs.remove(each)
                    lost.append(each)
        for each in lost:
            executor.report_job_error(
                each, msg="SLURM ended it unfinished, and did not requeue it."
            )


def _ask(program: str, *arguments: str) -> list[list[str]] | None:
    if not shutil.which(program):
        return None
    asked = subprocess.run([program, "--noheader", *arguments], capture_output=True, text=True)
    return None if asked.returncode else [line.split("|") for line in asked.stdout.splitlines()]


def cancel_leftovers(workspace: Workspace) -> None:
    """Cancels the queued jobs of a stopped run, which would compete with their replacements."""
    if not workspace.submitted.exists() or (ids := queued(workspace)) is None:
        return
    if ids:
        subprocess.run(["scancel", *ids], capture_output=True)
    workspace.submitted.unlink()
