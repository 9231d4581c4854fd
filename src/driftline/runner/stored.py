"""The stored results and decoders behind a study's published scores."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from driftline.bundle import Array, Bundle, load_info
from driftline.dead_channels import Gate
from driftline.errors import InputError, choices
from driftline.methods.registry import REGISTRY, load_method
from driftline.part import check_bin
from driftline.recordings.channels import shown
from driftline.runner.publish import origin, read_provenance, scoring_tasks
from driftline.runner.workspace import store_in
from driftline.store.tasks import Graph
from driftline.training.context import Context

NAMES = ("method", "dataset", "target", "variant", "access", "source")
Rows = list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class StoredDecoder:
    method: str
    date: str  # as in 2020-10-19, if the recording has one
    model: Bundle
    dead: Bundle
    identities: list[str]  # of the channels, as the model knows them
    bin_s: float
    seeds: int

    @property
    def channels(self) -> list[str]:
        """In the order that a step takes them."""
        return shown(self.identities)

    def stream(self) -> Callable[[Array], Array]:
        """A step with no past: from one bin (channel,) to (seed, output)."""
        if self.method not in REGISTRY or not (function := load_method(self.method).stream):
            raise InputError(f"{self.method} cannot decode bin by bin.")
        context = Context(seeds=tuple(range(self.seeds)))
        advance = pkgutil.resolve_name(function)(self.model, self.identities, self.bin_s, context)
        gate = Gate(self.dead, self.identities, self.bin_s)

        def step(counts: Array) -> Array:
            check_bin(counts, self.identities)
            return advance(gate(np.asarray(counts)[None])[0])

        return step


class Published:
    """A study's results folder, which may be inside that of a list of studies."""

    def __init__(self, folder: Path) -> None:
        self.folder = top = folder.expanduser().resolve()
        if not read_provenance(top) and read_provenance(top.parent):
            top = top.parent
        provenance = read_provenance(top) or {"graph": Graph().to_json()}
        self.graph, self._store = Graph.from_json(provenance["graph"]), store_in(top.parent)
        inside, reports = "" if top == self.folder else self.folder.name, scoring_tasks(self.graph)
        if inside not in reports:
            near = [str(folder / each.parent.name) for each in self.folder.glob("*/scores.csv")]
            remedy = choices("", near) if near else "Give a folder such as results/demo."
            raise InputError(f"{folder} holds no results of one study. {remedy}")
        self.scoring, self._files, self._inside = reports[inside], provenance["files"], inside
        self.file("scores.csv")
        self.timed = [row for row in provenance["timed"] if row.get("folder", "") == inside]

    def file(self, name: str) -> Path:
        """Files may have been asked of Snakemake one by one, with the study edited between."""
        digest = self._files.get(listed := Path(self._inside, name).as_posix())
        stored = (self._store.path(each.digest) for each in self.graph.results.values())
        if not digest or (
            not origin(self.graph, self._store, listed, digest) and all(map(Path.exists, stored))
        ):
            raise InputError(f"{self.folder / name} is missing or out of date. Run the study.")
        return self.folder / name

    def path(self, name: str) -> Path:
        if not self._store.is_intact(digest := self.graph.results[name].digest):
            raise InputError(
                f"The stored result {name} is damaged or missing. Keep the `store` folder beside "
                "the results, or let `driftline run` rebuild it."
            )
        return self._store.path(digest)


def narrowed(rows: Rows, which: Mapping[str, str], names: Sequence[str], where: Path) -> Rows:
    """A name may be left out if it has one value. Variant and access default to the first."""
    for name in which.keys() - {*names}:
        raise InputError(f"'{name}' selects nothing. {choices(name, names)}")
    for name in names:
        known = list(dict.fromkeys(row[name] for row in rows))
        default = known[0] if name in ("variant", "access") or not known[1:] else ""
        if (wanted := str(which.get(name, default))) not in known:
            problem = f"it has no {name} '{wanted}'" if wanted else f"name the {name}"
            raise InputError(f"{where}: {problem}. {choices(wanted, known)}")
        rows = [row for row in rows if row[name] == wanted]
    return rows


def stored_decoders(results: Path | str, method: str, **which: str) -> dict[str, StoredDecoder]:
    """By day."""
    published = Published(results := Path(results))
    graph, path_of = published.graph, published.path
    rows = [row for row in published.timed if row["stage"] == "predict"]
    rows = narrowed(rows, which | {"method": method}, NAMES, results)
    surveys = [graph.tasks[each["survey"]] for each in published.scoring.inputs["datasets"]]
    dates = {day["recording"]: day["date"] for task in surveys for day in task.settings["rows"]}
    decoders, reason = {}, ""
    for row in rows:
        if reason := load_info(path_of(row["task"])).get("declined", ""):
            continue
        task = graph.tasks[row["task"]]
        day = {role: path_of(name) for role, name in task.inputs["day"].items()}
        signal = load_info(day["signal"])
        decoders[row["recording"]] = StoredDecoder(
            method=method,
            date=dates[row["recording"]],
            model=reduce(or_, (Bundle.load(path_of(name)) for name in task.inputs["model"])),
            dead=Bundle.load(day["dead"]) if "dead" in day else Bundle(),
            identities=signal["channels"],
            bin_s=signal["bin_s"],
            seeds=task.settings["call"]["seeds"],
        )
    if not decoders:
        raise InputError(f"{results}: {method} has no decoder, as {reason}.")
    return decoders
