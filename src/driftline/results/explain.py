"""Traces a result back to its data, settings and code."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from driftline.errors import InputError
from driftline.store.digests import digest_file
from driftline.store.objects import Record
from driftline.store.tasks import Graph, names_in
from driftline.workflow.publish import origin, read_provenance
from driftline.workflow.workspace import PROVENANCE, store_in

LONGEST_SETTINGS = 600  # characters; only the scorer's and the report's lists are longer


def explain(path: Path) -> Iterator[str]:
    """Lines about a published file or a stored object."""
    out, graph, name = _locate(path.absolute())
    store, records = store_in(out), {}
    for each in _lineage(graph, name):
        if not (record := store.record(graph.results[each].key)):
            raise InputError(f"The record of {each} is damaged or missing. Run the study again.")
        records[each] = record
    yield f"{path} comes from '{name}', object {graph.results[name].digest}"
    yield f"First computed {records[name]['created']} on {records[name]['host']}."

    yield "\nData"
    for each, record in records.items():
        names, digests = graph.tasks[each].input_names, names_in(record["recipe"]["inputs"])
        for input_name, digest in zip(names, digests, strict=True):
            if input_name in graph.files:
                yield f"  {graph.files[input_name]}  sha256 {digest}"
    if not graph.files:
        yield "  simulated: see the first step"

    yield "\nSteps"
    yield from _steps(records)
    for section in ("code", "libraries"):
        yield f"\n{section.capitalize()}"
        used = {item for record in records.values() for item in record["recipe"][section].items()}
        yield from (f"  {what}  {version[:16]}" for what, version in sorted(used))


def _steps(records: dict[str, Record]) -> Iterator[str]:
    groups = defaultdict(list)
    for name, record in records.items():
        settings = json.dumps(record["recipe"]["settings"], ensure_ascii=False)
        groups[record["recipe"]["step"], settings].append(name)
    for (step, settings), names in groups.items():
        yield f"  {step}: {names[0]}" + (f" and {len(names) - 1} more" if names[1:] else "")
        if settings != "{}":
            cut = settings[LONGEST_SETTINGS:] and f" … (the rest is in {PROVENANCE})"
            yield f"    {settings[:LONGEST_SETTINGS]}{cut}"


def _lineage(graph: Graph, name: str) -> list[str]:
    needed = {name}
    for each, task in reversed(graph.tasks.items()):
        if each in needed:
            needed.update(task.input_names)
    return [each for each in graph.tasks if each in needed]


def _locate(path: Path) -> tuple[Path, Graph, str]:
    """The output folder, the study's graph, and the task that made `path`."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a file such as results/demo/scores.csv.")
    for folder in path.parents:
        inside = path.relative_to(folder)
        if (provenance := read_provenance(folder)) and inside.as_posix() in provenance["files"]:
            if digest_file(path) != provenance["files"][inside.as_posix()]:
                raise InputError(f"{path} has been edited. `driftline figures` restores it.")
            graph = Graph.from_json(provenance["graph"])
            like = inside.with_name("scores.csv") if inside.name == "timings.csv" else inside
            digest = provenance["files"].get(like.as_posix(), "")
            if not (task := origin(graph, store_in(folder.parent), like.as_posix(), digest)):
                raise InputError(f"{path} is left from an earlier run. Run the study again.")
            return folder.parent, graph, task
        if folder == store_in(folder.parent.parent).objects:
            for results in sorted(folder.parents[1].glob(f"*/{PROVENANCE}")):
                provenance = read_provenance(results.parent)
                graph = Graph.from_json(provenance["graph"]) if provenance else Graph()
                for name, result in graph.results.items():
                    if result.digest == inside.parts[0]:
                        return folder.parents[1], graph, name
    raise InputError(
        f"{path} is no table, figure or report of a study. Give a file such as "
        "results/demo/scores.csv, or an object in the store."
    )
