"""Copies a finished report out of the store, whole or in part, with its timings and provenance."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from driftline.errors import InputError, choices
from driftline.spreadsheet import to_csv
from driftline.store.digests import digest_file
from driftline.store.files import lock, read_json, write_atomically
from driftline.store.objects import Store, own_entries, remove
from driftline.store.tasks import Graph, Task
from driftline.workflow.ownership import check_replaceable, edited, keep_edited
from driftline.workflow.workspace import PROVENANCE, Workspace

FORMAT = 1
ALWAYS_PUBLISHED = "scores.csv", "report.html", "timings.csv", "contents.json", PROVENANCE
TIMING_COLUMNS = [
    *("dataset", "method", "variant", "access", "target", "source", "recording", "stage"),
    *("device", "cpu_seconds", "wall_seconds"),
]


def publish(
    graph: Graph, timed: list[dict[str, Any]], workspace: Workspace, partial: bool, wanted: str = ""
) -> None:
    """Replaces the published files with the graph's: all of them, or only those `wanted`."""
    stored = drawn(graph, workspace.store, wanted)
    contents = {name: path.read_bytes() for name, path in stored.items()}
    if not contents and wanted != "figures":
        folder = wanted.rpartition("/")[0]
        known = drawn(graph, workspace.store, folder.rpartition("/")[2])
        raise InputError(f"this study has no {wanted}. {choices(wanted, known)}")
    for folder, rows in groupby([] if wanted else timed, key=lambda row: row.get("folder", "")):
        contents[Path(folder, "timings.csv").as_posix()] = _timings(graph, [*rows], workspace)
    with lock(workspace.work / "publishing"):
        previous = read_provenance(workspace.results)
        before = previous["files"] if previous else {}
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        provenance: dict[str, Any] = {
            "format": FORMAT,
            "files": (before if wanted else {}) | digests,
            "graph": graph.to_json(),
            "timed": timed,
            # The study still refers to the results that were left out this time.
            "also_kept": results_kept(previous) if partial or wanted else {},
        }
        if wanted and previous and _has_graph(previous, graph):
            provenance["also_kept"] = previous["also_kept"]
        contents[PROVENANCE] = json.dumps(provenance).encode()
        check_replaceable(contents, before, workspace)
        keep_edited({n: d for n, d in before.items() if n in contents or not wanted}, workspace)
        with workspace.store.draft() as draft:  # All is written first, in case the disk fills.
            for name, content in contents.items():
                write_atomically(draft / name, content)
            for name in before.keys() - provenance["files"].keys():
                (workspace.results / name).unlink(missing_ok=True)
            # The others are left alone, as a new date would rerun the rules that read them.
            for name in [*changed_files(workspace.results, digests), PROVENANCE]:
                (workspace.results / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(draft / name, workspace.results / name)
    for path in [] if partial or wanted else own_entries(workspace.store.checkpoints):
        remove(path)


def drawn(graph: Graph, store: Store, wanted: str = "") -> dict[str, Path]:
    """The stored files to publish, by name: all, one by its name, or all `tables` or `figures`."""
    return {name: path for name, path, _ in _drawn(graph, store, wanted)}


def origin(graph: Graph, store: Store, name: str, digest: str) -> str | None:
    """The task that made a published file, unless that is left from an earlier graph."""
    found = (task for _, path, task in _drawn(graph, store, name) if digest_file(path) == digest)
    return next(found, None)


def _drawn(graph: Graph, store: Store, wanted: str) -> Iterator[tuple[str, Path, str]]:
    folders = {graph.last: ""}
    for name, task in graph.tasks.items() if wanted else ():
        if task.step.endswith((":tables", ":figures", ":report")):
            folders[name] = name.partition("/")[0] if graph.last == "index" else ""
    for maker in [each for each in folders if each in graph.results]:
        top = store.path(graph.results[maker].digest)
        for path in filter(Path.is_file, sorted(top.rglob("*"))):
            name = Path(folders[maker], path.relative_to(top)).as_posix()
            if wanted in ("", name, path.parent.name):
                yield name, path, maker


def check_publishable(workspace: Workspace) -> dict[Path, Path]:
    """Refuses, before any work, to replace a user's files. Returns what `edited` does."""
    before = (read_provenance(workspace.results) or {}).get("files", {})
    check_replaceable(ALWAYS_PUBLISHED, before, workspace)
    return edited(before, workspace)


def is_published(graph: Graph, workspace: Workspace, wanted: str = "") -> bool:
    provenance = read_provenance(workspace.results)
    if not provenance or not (wanted or graph.last in graph.results):
        return False
    if not wanted and not _has_graph(provenance, graph):
        return False
    files = {n: digest_file(path) for n, path in drawn(graph, workspace.store, wanted).items()}
    listed = files if wanted else provenance["files"]
    is_listed = bool(files) and files.items() <= provenance["files"].items()
    return is_listed and not changed_files(workspace.results, listed)


def scoring_tasks(graph: Graph) -> dict[str, Task]:
    """The task that describes each study's data sets, by the folder that it is published in."""
    return {
        name.rpartition("/")[0]: task
        for name, task in graph.tasks.items()
        if "published" in task.settings
    }


def read_provenance(results: Path) -> dict[str, Any] | None:
    provenance = read_json(results / PROVENANCE)
    if not isinstance(provenance, dict) or not provenance.keys() >= {"format", "graph"}:
        return None  # It is another program's.
    if provenance["format"] != FORMAT:
        raise InputError(f"{results} was written by a newer Driftline. Upgrade, or change --out.")
    return provenance


def results_kept(provenance: dict[str, Any] | None) -> dict[str, str]:
    """Every key that a published study refers to, with its object."""
    if not provenance:
        return {}
    return provenance["also_kept"] | dict(provenance["graph"]["results"].values())


def changed_files(results: Path, digests: Mapping[str, str]) -> list[str]:
    return [
        name
        for name, digest in digests.items()
        if not (results / name).is_file() or digest_file(results / name) != digest
    ]


def _has_graph(provenance: dict[str, Any], graph: Graph) -> bool:
    return provenance["graph"] == json.loads(json.dumps(graph.to_json()))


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
