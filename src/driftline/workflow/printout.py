"""What a run prints: its plan before, and its scores after."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from driftline.config.runs import UNADAPTED
from driftline.errors import InputError
from driftline.spreadsheet import read_csv
from driftline.store.files import read_json
from driftline.workflow.cluster import Cluster, request
from driftline.workflow.graph.expand import Expansion
from driftline.workflow.jobs import Job, plan_jobs
from driftline.workflow.publish import is_published
from driftline.workflow.workspace import Workspace


def outlook(expansion: Expansion, jobs: Mapping[str, Job]) -> list[str]:
    """What is to be fetched and, for a list of studies, what each will take or lacks."""
    lines = []
    if downloads := expansion.downloads:
        files, root = f"{len(downloads)} file{'s' * (len(downloads) > 1)}", expansion.cache.root
        left = expansion.cache.bytes_left(downloads)
        lines.append(
            f"To download: {decimal(left)} in {files}, into {root}"
            if left
            else f"To check or unpack: {files} in {root}"
        )
    seconds = Counter[str]()
    for job in jobs.values():
        for task in job.tasks:
            seconds[task.partition("/")[0]] += math.ceil(job.seconds / len(job.tasks))
    for name, own in expansion.members.items():
        size = expansion.cache.bytes_left(own)
        fetched = f"{decimal(size)} to download" if size else "nothing to download"
        lines.append(f"{name}: {fetched}, and {_effort(seconds[name])}.")
    if downloads and expansion.members:
        lines.append("Until the files are here, that is for ten-minute days of 96 channels.")
    return lines + [f"{name} is left out. {why}" for name, why in expansion.left_out.items()]


def _effort(seconds: float) -> str:
    if not seconds:
        return "nothing to compute"
    amount, unit = (seconds / 3600, "hours") if seconds > 7200 else (seconds / 60, "minutes")
    return f"roughly {float(f'{max(amount, 2):.1g}'):,.0f} {unit} of jobs"


def show_plan(
    expansion: Expansion, workspace: Workspace, cluster: Cluster | None, console: Console
) -> None:
    jobs = plan_jobs(expansion, workspace.store)
    graph, first = expansion.graph, bool(expansion.downloads)
    left = {name: job for name, job in jobs.items() if not job.is_done}
    foreseen = outlook(expansion, jobs)
    lines = foreseen[:first] or ["Nothing to download."]
    lines.append(f"Already stored: {_counted([name.partition('/')[0] for name in graph.results])}")
    for name, job in left.items():
        if tasks := [each for each in job.tasks if each not in graph.results]:
            lines.append(f"{name}: {_counted([task.rpartition('/')[0] or task for task in tasks])}")
            if cluster:
                minutes, mb = request(name, job, partition=cluster.partition_for(job.gpu))
                lines[-1] += f" [{minutes} min, {mb} MB{', 1 GPU' * job.gpu}]"
    publishing = [] if is_published(graph, workspace) else [f"publish: {workspace.results}"]
    lines += [*publishing, *foreseen[first:]]
    lines.append(
        f"{expansion.name}: {len(graph.results)} of {len(graph.tasks)} results are stored; "
        f"{len(left) + len(publishing)} jobs would run."
    )
    console.out("\n".join(lines), highlight=False)


def _counted(kinds: list[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items()) or "nothing"


def check_none_left_out(expansion: Expansion) -> None:
    if expansion.left_out:
        raise InputError(
            f"the data of {', '.join(expansion.left_out)} could not be had, as said at the start. "
            "Mend that, and the same command adds what is missing."
        )


def notices(workspace: Workspace, edited: Mapping[Path, Path]) -> list[str]:
    """Where edited files were kept, and warnings about the recordings of one study or several."""
    results = workspace.results
    lines = [f"{p} had been changed. That version is kept as {copy}" for p, copy in edited.items()]
    for path in [results / "contents.json", *sorted(results.glob("*/contents.json"))]:
        study = f"{path.parent.name}: " if path.parent != results else ""
        lines += [f"Warning: {study}{each}" for each in (read_json(path) or {}).get("warnings", ())]
    return lines


def show_results(workspace: Workspace, edited: Mapping[Path, Path], console: Console) -> None:
    for line in notices(workspace, edited):
        console.print(line)
    if (index := workspace.results / "index.html").exists():
        claims = read_csv(workspace.results / "claims.csv")
        for study, own_claims in groupby(claims, key=lambda row: row["study"]):
            console.print(f"{study}'s claims: {_counted([row['verdict'] for row in own_claims])}")
        console.print(f"\nIndex: {index}")
        return
    summary = read_csv(workspace.results / "tables/summary.csv")
    rows = [r for r in summary if r["kind"] in ("listed", "tuned") or r["variant"] == UNADAPTED]
    for dataset, group in groupby(rows, key=lambda row: row["dataset"]):
        own = list(group)
        what = " or ".join(dict.fromkeys(row["metric"].replace("r2", "R²") for row in own))
        who = "held-out people" if own[0]["unit"] == "people" else "later days"
        console.print(f"\nMean {what} on the {who}" + (f" of {dataset}" if dataset else ""))
        _show_scores(own, console)
    console.print(f"\nReport: {workspace.results / 'report.html'}")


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
