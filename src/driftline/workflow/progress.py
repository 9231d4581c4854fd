"""Shows how a run's jobs get on."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from driftline.workflow.cluster import PENDING
from driftline.workflow.graph.expand import Expansion
from driftline.workflow.jobs import kind_of
from driftline.workflow.workspace import Workspace


class Display:
    def __init__(
        self, jobs: list[str], expansion: Expansion, workspace: Workspace, console: Console
    ) -> None:
        self._workspace, self._console = workspace, console
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self.bar = Progress(
            *columns,
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
        )
        self._line = self.bar.add_task("planning", total=len(jobs))
        self._total, self._waiting = len(jobs), dict.fromkeys(jobs)
        self._read: dict[Path, int] = {}  # how much of each log
        self._downloads = self._download_progress(expansion)

    def update(self) -> None:
        workspace = self._workspace
        started = [job for job in self._waiting if workspace.causes(job).exists()]
        for job in started:
            if kind_of(job) == "download":
                self._relay(workspace.log(job), "waiting ")
            if workspace.receipt(job).exists():
                del self._waiting[job]
                self._console.print(f"[{self._total - len(self._waiting)}/{self._total}] {job}")
        self._relay(workspace.snakemake_log, PENDING)
        is_fetching = any(kind_of(job) == "download" for job in started)
        running = ", ".join(islice(filter(self._waiting.__contains__, started), 3))
        text = next(self._downloads) if is_fetching else running or "waiting"
        self.bar.update(self._line, completed=self._total - len(self._waiting), description=text)

    def _relay(self, log: Path, start: str) -> None:
        """The new lines that start so."""
        with log.open(errors="replace") as file:
            file.seek(self._read.get(log, 0))
            for line in filter(lambda line: line.startswith(start), file.read().splitlines()):
                self._console.print(line)
            self._read[log] = file.tell()

    def _download_progress(self, expansion: Expansion) -> Iterator[str]:
        """Where there is no terminal for a bar, each tenth is printed."""
        total, tenths_shown = expansion.cache.bytes_left(expansion.downloads), 0
        while True:
            done = max(total - expansion.cache.bytes_left(expansion.downloads), 0)
            text = f"downloaded {decimal(done)} of {decimal(total)}"
            if not self._console.is_terminal and done < total and 10 * done // total > tenths_shown:
                tenths_shown = 10 * done // total
                self._console.print(text)
            yield text if done < total else "checking the files"
