"""What a task was granted of a day becomes a part. Classes become columns, in a model's order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from driftline.bundle import Bundle, load_info
from driftline.dead_channels import DeadChannels, gated
from driftline.names import by_value
from driftline.part import Part

ClassNames = Mapping[str, Sequence[str]]  # by target; a single-task model's has no name


class Granted(BaseModel, extra="forbid"):
    """The stored parts of a day that an access class grants. Multi-task labels are `targets`."""

    signal: Path
    labels: Path | None = None
    targets: dict[str, Path] = {}
    rest: Path | None = None
    dead: Path | None = None  # for a test part, the channels that were dead during calibration

    def part(self, names: ClassNames) -> Part:
        part = Part.from_bundle(Bundle.load(self.signal))
        if self.dead:
            part = gated(part, DeadChannels.from_bundle(Bundle.load(self.dead)))
        if self.rest:
            part = replace(part, rest=Part.from_bundle(Bundle.load(self.rest)))
        tasks = {name: _labelled(part, path, names.get(name)) for name, path in self.paths.items()}
        return tasks.get("") or replace(part, targets=tasks)

    @property
    def paths(self) -> dict[str, Path]:
        return {"": self.labels} if self.labels else self.targets


def class_names(days: Iterable[Granted]) -> ClassNames:
    found: dict[str, set[str]] = {}
    for target, path in (each for day in days for each in day.paths.items()):
        if classes := load_info(path).get("classes"):
            found.setdefault(target, set()).update(filter(None, classes))
    return {target: sorted(names, key=by_value) for target, names in found.items()}


def _labelled(part: Part, path: Path, names: Sequence[str] | None) -> Part:
    labels = Bundle.load(path)
    if names:
        return part.with_classes(labels.info["classes"], names)
    return replace(part, labels=labels.arrays["labels"])
