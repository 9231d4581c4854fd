"""The trained decoders behind a study's published scores, rebuilt from the store."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np

from driftline.bundle import Array, Bundle, load_info
from driftline.context import Context
from driftline.dead_channels import DeadChannels, Gate
from driftline.errors import InputError
from driftline.methods.registry import REGISTRY, load_method
from driftline.models.migration import upgraded
from driftline.models.storage import from_bundle
from driftline.part import check_bin
from driftline.recordings.channels import shown
from driftline.results.folder import Published, narrowed

NAMES = ("method", "dataset", "target", "variant", "access", "source")


@dataclass(frozen=True, kw_only=True)
class StoredDecoder:
    """One day's trained decoder, with all of its seeds."""

    method: str
    date: str  # as in 2020-10-19, if the recording has one
    model: Bundle
    dead: Bundle
    identities: list[str]  # of the channels, as the model knows them
    bin_s: float
    seeds: int
    target: str  # if its model is multi-task
    by_trial: bool = False  # It classifies whole trials.

    @property
    def channels(self) -> list[str]:
        """In the order that a step takes them."""
        return shown(self.identities)

    def stream(self) -> Callable[[Array], Array]:
        """A step with no past: from one bin (channel,) to (seed, output)."""
        if (
            self.method not in REGISTRY
            or not (method := load_method(self.method)).streams
            or self.by_trial
        ):
            raise InputError(f"{self.method} cannot decode bin by bin.")
        context = Context(seeds=tuple(range(self.seeds)), target=self.target)
        model = from_bundle(method.model, upgraded(self.method, self.model))
        advance = model.stream(self.identities, self.bin_s, context)
        gate = Gate(DeadChannels.from_bundle(self.dead), self.identities, self.bin_s)

        def step(counts: Array) -> Array:
            check_bin(counts, self.identities)
            return advance(gate(np.asarray(counts)[None])[0])

        return step


def stored_decoders(results: Path | str, method: str, **which: str) -> dict[str, StoredDecoder]:
    """One run's decoder for each day, by recording. `which` selects among `NAMES`."""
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
            target=task.settings["call"].get("target", ""),
            by_trial=task.settings["call"].get("by_trial", False),
        )
    if not decoders:
        raise InputError(f"{results}: {method} has no decoder, as {reason}.")
    return decoders
