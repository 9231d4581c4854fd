"""Shows how a run's jobs get on."""

from collections.abc import Collection, Iterator
from itertools import islice

from rich.console import Console
from rich.filesize import decimal
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from driftline.runner.workspace import DOWNLOAD, Workspace
from driftline.study.expand import Expansion


class Display:
    def __init__(self, expansion: Expansion, workspace: Workspace, console: Console) -> None:
        self._workspace, self._console = workspace, console
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self.bar = Progress(
            *columns, TextColumn("{task.description}"), console=console, transient=True
        )
        self._line = self.bar.add_task("planning", total=None)
        self._round: Collection[str] = ()
        self._shown: set[str] = set()
        self._downloads = self._download_progress(expansion)

    def update(self, jobs: Collection[str], waiting: Collection[str]) -> None:
        if jobs is not self._round:
            self._round, self._shown = jobs, set()
        for job in sorted({*jobs} - {*waiting} - self._shown):
            self._shown.add(job)
            self._console.print(f"[{len(self._shown)}/{len(jobs)}] {job}")
        started = islice((job for job in waiting if self._workspace.log(job).exists()), 3)
        text = next(self._downloads) if DOWNLOAD in waiting else ", ".join(started) or "waiting"
        self.bar.update(self._line, total=len(jobs), completed=len(self._shown), description=text)

    def _download_progress(self, expansion: Expansion) -> Iterator[str]:
        """Where there is no terminal for a bar, each tenth is printed."""
        log, total = self._workspace.log(DOWNLOAD), expansion.cache.bytes_left(expansion.downloads)
        tenths_shown, pauses_shown = 0, 0
        while True:
            lines = log.read_text(errors="replace").splitlines() if log.exists() else []
            for line in [line for line in lines if line.startswith("waiting ")][pauses_shown:]:
                pauses_shown += 1
                self._console.print(line)
            done = total - expansion.cache.bytes_left(expansion.downloads)
            text = (
                f"downloaded {decimal(max(done, 0))} of {decimal(total)}"
                if done < total
                else "checking the files"
            )
            if not self._console.is_terminal and done < total and 10 * done // total > tenths_shown:
                tenths_shown = 10 * done // total
                self._console.print(text)
            yield text
