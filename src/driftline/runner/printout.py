"""What a run prints: its plan before, and its scores after."""

import csv
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from driftline.runner.download import announcement, files_awaited
from driftline.runner.jobs import GPU_RULE, missing_jobs
from driftline.runner.plan import Planner
from driftline.runner.workspace import DOWNLOAD, PUBLISH, Workspace
from driftline.store.files import read_json
from driftline.study.runs import UNADAPTED


def outlook(planner: Planner) -> list[str]:
    """What is to be fetched and, for a list of studies, what each will take or lacks."""
    downloads = [announcement(planner.expansion)] if planner.expansion.downloads else []
    return downloads + _of_members(planner)


def _of_members(planner: Planner) -> list[str]:
    expansion, store = planner.expansion, planner.workspace.store
    graph, lines = expansion.graph, list[str]()
    if not expansion.members:
        return lines
    graph.look_up(store, awaited := files_awaited(expansion))
    seconds = Counter[str]()
    for job in missing_jobs(graph, store, awaited).values():
        seconds[job.tasks[0].partition("/")[0]] += round(job.seconds)
    for name, downloads in expansion.members.items():
        size = expansion.cache.bytes_left(downloads)
        fetched = f"{decimal(size)} to download" if size else "nothing to download"
        lines.append(f"{name}: {fetched}, and {_effort(seconds[name])}.")
    if awaited:
        lines.append("Until the files are here, that is for ten-minute days of 96 channels.")
    return lines + [f"{name} is left out. {why}" for name, why in expansion.left_out.items()]


def _effort(seconds: float) -> str:
    if not seconds:
        return "nothing to compute"
    amount, unit = (seconds / 3600, "hours") if seconds > 7200 else (seconds / 60, "minutes")
    return f"roughly {float(f'{max(amount, 2):.1g}'):,.0f} {unit} of jobs"


def show_plan(planner: Planner, console: Console) -> None:
    expansion, jobs = planner.expansion, planner.jobs_left()
    graph = expansion.graph
    lines = [announcement(expansion) if expansion.downloads else "Nothing to download."]
    lines.append(f"Already stored: {_counted([name.partition('/')[0] for name in graph.results])}")
    for name, job in jobs.items():
        if name == PUBLISH:
            lines.append(f"{name}: {planner.workspace.results}")
        elif name != DOWNLOAD:
            asks = f" [{job.minutes} min, {job.mem_mb} MB{', 1 GPU' * (job.rule == GPU_RULE)}]"
            kinds = _counted([task.rpartition("/")[0] or task for task in job.tasks])
            lines.append(f"{name}: {kinds}{asks if planner.cluster else ''}")
    lines += _of_members(planner)
    lines.append(
        f"{expansion.name}: {len(graph.results)} of {len(graph.tasks)} results are stored; "
        f"{len(jobs)} jobs would run, or fewer if a rerun gives the same bytes as before."
    )
    console.out("\n".join(lines), highlight=False)


def _counted(kinds: list[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items()) or "nothing"


def kept_copies(edited: Mapping[Path, Path]) -> list[str]:
    return [
        f"{path} had been changed. That version is kept as {copy}" for path, copy in edited.items()
    ]


def warnings(workspace: Workspace) -> list[str]:
    """About the recordings behind the published results, which may be of several studies."""
    results, lines = workspace.results, []
    for path in [results / "contents.json", *sorted(results.glob("*/contents.json"))]:
        study = f"{path.parent.name}: " if path.parent != results else ""
        lines += [f"Warning: {study}{each}" for each in (read_json(path) or {}).get("warnings", ())]
    return lines


def show_results(workspace: Workspace, console: Console) -> None:
    for line in warnings(workspace):
        console.print(line)
    if (index := workspace.results / "index.html").exists():
        _show_verdicts(workspace, console)
        console.print(f"\nIndex: {index}")
        return
    with (workspace.results / "tables/summary.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["kind"] in ("listed", "tuned") or row["variant"] == UNADAPTED
        ]
    for dataset, group in groupby(rows, key=lambda row: row["dataset"]):
        own = list(group)
        what = " or ".join(dict.fromkeys(row["metric"].replace("r2", "R²") for row in own))
        who = "held-out people" if own[0]["unit"] == "people" else "later days"
        console.print(f"\nMean {what} on the {who}" + (f" of {dataset}" if dataset else ""))
        _show_scores(own, console)
    console.print(f"\nReport: {workspace.results / 'report.html'}")


def _show_verdicts(workspace: Workspace, console: Console) -> None:
    with (workspace.results / "claims.csv").open(encoding="utf-8", newline="") as file:
        for study, rows in groupby(csv.DictReader(file), key=lambda row: row["study"]):
            console.print(f"{study}'s claims: {_counted([row['verdict'] for row in rows])}")


def _show_scores(rows: list[dict[str, str]], console: Console) -> None:
    table = Table("Method", "Access", box=None)
    targets = dict.fromkeys(row["target"] for row in rows)
    for target in targets:
        table.add_column(target, justify="right")
    table.add_column("")
    for label in dict.fromkeys(row["run"] for row in rows):
        own = [row for row in rows if row["run"] == label]
        scores = [f"{float(row['score']):.3f}" if row["score"] != "nan" else "none" for row in own]
        marks = [mark for mark in ("simulated", "offline", "leaky") if own[0][mark] == "True"]
        table.add_row(label, own[0]["access"], *scores, ", ".join(marks))
    console.print(table)
    for label, why in dict.fromkeys((row["run"], row["why_missing"]) for row in rows):
        lacking = [r["target"] for r in rows if (r["run"], r["why_missing"]) == (label, why)]
        which = f" for {', '.join(lacking)}" if len(lacking) < len(targets) else ""
        if why:
            console.print(f"{label} has no score{which}: {why}.")
