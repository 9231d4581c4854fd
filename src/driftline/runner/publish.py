"""Copies a finished report out of the store, with its timings and provenance.

Snakemake deletes a rule's outputs before it runs, so these files are not declared to it: earlier
results stay until new ones are ready.
"""

import hashlib
import json
import shutil
from itertools import groupby
from pathlib import Path
from typing import Any

from driftline.errors import InputError
from driftline.runner.ownership import check_replaceable, edited, keep_edited
from driftline.runner.workspace import PROVENANCE, Workspace
from driftline.spreadsheet import to_csv
from driftline.store.digests import digest_file
from driftline.store.files import read_json, write_atomically
from driftline.store.tasks import Graph

FORMAT = 1
ALWAYS_PUBLISHED = "scores.csv", "report.html", "timings.csv", "contents.json", PROVENANCE
TIMING_COLUMNS = [
    *("dataset", "method", "variant", "access", "target", "source", "recording", "stage"),
    *("device", "cpu_seconds", "wall_seconds"),
]


def publish(graph: Graph, timed: list[dict[str, Any]], workspace: Workspace, partial: bool) -> None:
    report = workspace.store.path(graph.results[graph.last].digest)
    contents = {
        path.relative_to(report).as_posix(): path.read_bytes()
        for path in sorted(report.rglob("*"))
        if path.is_file()
    }
    for folder, rows in groupby(timed, key=lambda row: row.get("folder", "")):
        contents[Path(folder, "timings.csv").as_posix()] = _timings(graph, [*rows], workspace)
    previous = read_provenance(workspace.results)
    provenance = {
        "format": FORMAT,
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()},
        "graph": graph.to_json(),
        "timed": timed,
        # The study still refers to the methods that `--methods` left out this time.
        "also_kept": results_kept(previous) if previous and partial else {},
    }
    contents[PROVENANCE] = json.dumps(provenance).encode()
    before = previous["files"] if previous else {}
    check_replaceable(contents, before, workspace)
    keep_edited(before, workspace)
    with workspace.store.draft() as draft:  # All is written first, in case the disk fills.
        for name, content in contents.items():
            write_atomically(draft / name, content)
        for name in before.keys() - contents.keys():
            (workspace.results / name).unlink(missing_ok=True)
        for name in contents:
            (workspace.results / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft / name, workspace.results / name)


def check_publishable(workspace: Workspace) -> dict[Path, Path]:
    """Before any work, for the names that every study has. Returns what `edited` does."""
    before = (read_provenance(workspace.results) or {}).get("files", {})
    check_replaceable(ALWAYS_PUBLISHED, before, workspace)
    return edited(before, workspace)


def is_published(graph: Graph, workspace: Workspace) -> bool:
    provenance = read_provenance(workspace.results)
    if not provenance or provenance["graph"] != json.loads(json.dumps(graph.to_json())):
        return False
    return not changed_files(workspace.results, provenance)


def redraw(workspace: Workspace) -> None:
    """Make the report again from the results last published, whatever has changed since."""
    provenance = read_provenance(workspace.results)
    if not provenance:
        raise InputError(f"{workspace.results} holds no results. Run the study, or check --out.")
    graph = Graph.from_json(provenance["graph"])
    for name in {graph.last, *report_tasks(graph).values()}:
        del graph.results[name]
    with workspace.locked(), workspace.keeping_out_gc():
        list(graph.build(workspace.store))
        publish(graph, provenance["timed"], workspace, partial=bool(provenance["also_kept"]))


def report_tasks(graph: Graph) -> dict[str, str]:
    """By the folder that each is published in, which is "" for a study that was run alone."""
    reports = [name for name, task in graph.tasks.items() if task.step.endswith(":report")]
    return {name.rpartition("/")[0]: name for name in reports}


def read_provenance(results: Path) -> dict[str, Any] | None:
    provenance = read_json(results / PROVENANCE)
    if not isinstance(provenance, dict) or not provenance.keys() >= {"format", "graph"}:
        return None  # It is another program's.
    if provenance["format"] != FORMAT:
        raise InputError(f"{results} was written by a newer Driftline. Upgrade, or change --out.")
    return provenance


def results_kept(provenance: dict[str, Any]) -> dict[str, str]:
    """Every key that a published study refers to, with its object."""
    return provenance["also_kept"] | dict(provenance["graph"]["results"].values())


def changed_files(results: Path, provenance: dict[str, Any]) -> list[Path]:
    return [
        results / name
        for name, digest in provenance["files"].items()
        if not (results / name).is_file() or digest_file(results / name) != digest
    ]


def _timings(graph: Graph, timed: list[dict[str, Any]], workspace: Workspace) -> bytes:
    records = [workspace.store.record(graph.results[row["task"]].key) for row in timed]
    rows = [
        row | record["measured"] | _share(record["measured"], row.get("shared_by", 1))
        for row, record in zip(timed, records, strict=True)
        if record and record["measured"]  # A method that declined has no time.
    ]
    return to_csv(TIMING_COLUMNS, rows)


def _share(measured: dict[str, Any], cases: int) -> dict[str, float]:
    """The cases of a stack take equal shares of its time."""
    return {key: round(measured[key] / cases, 4) for key in ("cpu_seconds", "wall_seconds")}
