"""`driftline run`: plan, hand the missing work to Snakemake, and say how it went."""

import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby

from rich.console import Console
from rich.table import Table

from driftline.errors import InputError
from driftline.runner import cluster
from driftline.runner.download import announcement
from driftline.runner.failures import described
from driftline.runner.jobs import GPU_RULE
from driftline.runner.launch import Launcher
from driftline.runner.plan import Planner
from driftline.runner.progress import Display
from driftline.runner.rounds import Outcome, run_rounds
from driftline.runner.workspace import DOWNLOAD, PUBLISH, Workspace
from driftline.study.locate import WORKFLOW
from driftline.study.runs import UNADAPTED


def run_study(planner: Planner, arguments: Sequence[str], console: Console) -> None:
    """Given `arguments`, Snakemake's own output replaces the progress bar."""
    expansion, workspace = planner.expansion, planner.workspace
    if expansion.downloads:
        console.print(announcement(expansion))
    ours = ["--snakefile", str(WORKFLOW / "Snakefile"), "--cores", str(planner.cores)]
    if planner.cluster:
        cluster.check_usable(workspace)
        ours += ["--profile", str(cluster.PROFILE)]
    display = None if arguments else Display(expansion, workspace, console)
    launcher = Launcher(
        workspace=workspace,
        arguments=[*ours, *arguments],
        folder=workspace.work,
        on_cluster=bool(planner.cluster),
        display=display,
    )
    try:
        with workspace.locked(), display.bar if display else nullcontext():
            outcome = run_rounds(planner, launcher, even_if_done=bool(arguments))
    except KeyboardInterrupt:
        console.print("Stopped. The same command will go on from what is finished.")
        raise
    # Otherwise Snakemake has said all there is, and may be piping a drawing of the DAG.
    if outcome.published:
        if not outcome.failures:
            stored = len(expansion.graph.tasks) - outcome.computed
            counts = f"computed {outcome.computed} results; {stored} were already stored."
            console.print(f"{expansion.name}: {counts}")
        show_results(workspace, console)
    conclude(outcome)


def conclude(outcome: Outcome) -> None:
    if outcome.failures:
        raise InputError(
            f"{described(outcome.failures)}\n"
            "  The report marks the gaps. The same command will try to fill them."
        )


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
    lines.append(
        f"{expansion.name}: {len(graph.results)} of {len(graph.tasks)} results are stored; "
        f"{len(jobs)} jobs would run, or fewer if a rerun gives the same bytes as before."
    )
    console.out("\n".join(lines), highlight=False)


def _counted(kinds: list[str]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items()) or "nothing"


def show_results(workspace: Workspace, console: Console) -> None:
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
