"""The decoders behind a study's published scores."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

from driftline.bundle import Array, Bundle, load_info
from driftline.errors import InputError, choices
from driftline.methods.registry import load_method
from driftline.runner.publish import read_provenance
from driftline.runner.workspace import store_in
from driftline.store.tasks import Graph
from driftline.training.context import Context

NAMES = ("method", "dataset", "target", "variant", "access", "source")


@dataclass(frozen=True, kw_only=True)
class StoredDecoder:
    method: str
    date: str  # as in 2020-10-19, if the recording has one
    model: Bundle
    channels: list[str]  # in the order that a step takes them
    bin_s: float
    seeds: int

    def stream(self) -> Callable[[Array], Array]:
        """A step with no past: from one bin (channel,) to (seed, output)."""
        if not (function := load_method(self.method).stream):
            raise InputError(f"{self.method} cannot decode bin by bin.")
        context = Context(seeds=tuple(range(self.seeds)))
        return pkgutil.resolve_name(function)(self.model, self.channels, self.bin_s, context)


def stored_decoders(results: Path | str, method: str, **which: str) -> dict[str, StoredDecoder]:
    """By day. Unless `which` says otherwise, of the first variant and access class listed."""
    if not (provenance := read_provenance(results := Path(results))):
        raise InputError(f"{results} holds no results. Give a folder such as results/spint.")
    for name in which.keys() - {*NAMES}:
        raise InputError(f"'{name}' does not select decoders. {choices(name, NAMES)}")
    rows = [row for row in provenance["timed"] if row["stage"] == "predict"]
    for name in NAMES:
        known = list(dict.fromkeys(row[name] for row in rows))
        default = known[0] if name in ("variant", "access") or not known[1:] else ""
        if (wanted := (which | {"method": method}).get(name, default)) not in known:
            problem = f"it has no {name} '{wanted}'" if wanted else f"name the {name}"
            raise InputError(f"{results}: {problem}. {choices(wanted, known)}")
        rows = [row for row in rows if row[name] == wanted]

    graph, store = Graph.from_json(provenance["graph"]), store_in(results.absolute().parent)

    def path_of(name: str) -> Path:
        if not store.is_intact(digest := graph.results[name].digest):
            raise InputError(f"The stored result {name} is damaged. `driftline run` rebuilds it.")
        return store.path(digest)

    surveys = [task for task in graph.tasks.values() if task.step.endswith(":survey")]
    dates = {day["recording"]: day["date"] for task in surveys for day in task.settings["rows"]}
    decoders, reason = {}, ""
    for row in rows:
        if reason := load_info(path_of(row["task"])).get("declined", ""):
            continue
        task = graph.tasks[row["task"]]
        signal = load_info(path_of(task.inputs["day"]["signal"]))
        decoders[row["recording"]] = StoredDecoder(
            method=method,
            date=dates[row["recording"]],
            model=reduce(or_, (Bundle.load(path_of(name)) for name in task.inputs["model"])),
            channels=signal["channels"],
            bin_s=signal["bin_s"],
            seeds=task.settings["call"]["seeds"],
        )
    if not decoders:
        raise InputError(f"{results}: {method} has no decoder, as {reason}.")
    return decoders
