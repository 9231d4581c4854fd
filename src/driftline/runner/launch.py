"""Runs Snakemake on one round's jobs, and watches it."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import psutil

from driftline.errors import InputError
from driftline.runner import cluster
from driftline.runner.jobs import Job
from driftline.runner.progress import Display
from driftline.runner.workspace import Workspace

POLL_SECONDS = 0.25
# Snakemake waits for ever on a job that SLURM pre-empts without requeueing. It looks at the queue
# at least every three minutes, so a queue that stays empty for longer means a stall.
QUEUE_POLL_SECONDS, EMPTY_POLLS = 60, 5
LAST_POLL_SECONDS = 3  # once every job has its results


class Ending(Enum):
    SUCCEEDED = auto()
    FAILED = auto()
    STALLED = auto()


@dataclass(frozen=True, kw_only=True)
class Launcher:
    workspace: Workspace
    arguments: Sequence[str]
    folder: Path  # that the arguments' paths start from
    on_cluster: bool
    display: Display | None  # Without one, Snakemake's own output is shown.

    def run(self, jobs: dict[str, Job], environment: Mapping[str, str]) -> Ending:
        workspace, command = self.workspace, [sys.executable, "-m", "snakemake"]
        if self.on_cluster:
            command += ["--slurm-jobname-prefix", cluster.job_prefix(workspace)]
            workspace.submitted.touch()
        with workspace.snakemake_log.open("w") as log:
            output = log if self.display else None
            process = subprocess.Popen(
                [*command, *self.arguments],
                cwd=self.folder,
                env=environment,
                stdout=output,
                stderr=output,
            )
        try:
            return self._watch(process, jobs)
        finally:
            process.kill()  # Its own jobs end with the run, so it has nothing to tidy.
            process.wait()

    def latest_log(self) -> str:
        """Snakemake keeps one of its own where it starts, wherever its output goes."""
        log = max(self.folder.glob(".snakemake/log/*"), default=None)
        return log.read_text(errors="replace") if log else ""

    def _watch(self, process: subprocess.Popen[bytes], jobs: dict[str, Job]) -> Ending:
        waiting, empty_polls, polled_at = list(jobs), 0, time.monotonic()
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
            waiting = [job for job in waiting if not self.workspace.ref(job).exists()]
            if self.display:
                self.display.update(jobs, waiting)
            pause = QUEUE_POLL_SECONDS if waiting else LAST_POLL_SECONDS
            if self.on_cluster and jobs and time.monotonic() - polled_at > pause:
                is_idle = self._is_idle(process)
                if is_idle and not waiting:  # Snakemake would take up to minutes to notice.
                    return Ending.SUCCEEDED
                empty_polls, polled_at = (empty_polls + 1) * is_idle, time.monotonic()
                if empty_polls == EMPTY_POLLS:
                    return Ending.STALLED
        if process.returncode not in (0, 1):
            how = "was killed" if process.returncode < 0 else "refused its arguments"
            raise InputError(f"Snakemake {how}. Finished work is stored for the next run.")
        return Ending.FAILED if process.returncode else Ending.SUCCEEDED

    def _is_idle(self, process: subprocess.Popen[bytes]) -> bool:
        """Snakemake is neither downloading nor submitting, and has no job in the queue."""
        if process.returncode is not None or psutil.Process(process.pid).children():
            return False
        return cluster.queued(self.workspace) == []
