"""An ensemble is a weighted mean of other runs' stored predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftline.config.runs import Run
from driftline.config.schema import Study
from driftline.errors import InputError, choices
from driftline.names import named
from driftline.protocols.access import ACCESS


@dataclass(frozen=True)
class Ensemble:
    name: str
    members: list[Run]

    @property
    def label(self) -> str:
        return f"ensemble ({self.name})"

    @property
    def neediest(self) -> Run:
        """The member that is granted the most of a new day."""
        return max(self.members, key=lambda run: list(ACCESS).index(run.access))

    @property
    def identity(self) -> dict[str, str]:
        return {"method": "ensemble", "variant": self.name, "access": self.neediest.access}


def resolve_ensembles(study: Study, all_runs: Sequence[Run], runs: Sequence[Run]) -> list[Ensemble]:
    """The study's ensembles whose members are all among `runs`, a subset of `all_runs`."""
    known, asked, found = {run.label: run for run in all_runs}, {run.label for run in runs}, []
    for name, labels in study.ensembles.items():
        members = [_member(label, known, f"ensembles.{name}") for label in labels]
        if len({run.label for run in members}) < len(members):
            raise InputError(f"ensembles.{name}: a run is listed twice. Remove one.")
        if all(run.label in asked for run in members):
            found.append(Ensemble(name, members))
    return found


def _member(label: str, known: Mapping[str, Run], where: str) -> Run:
    if not (found := named(label, known)):
        raise InputError(f"{where}: '{label}' is not among the runs. {choices(label, known)}")
    if (run := known[found[0]]).split != "time":
        raise InputError(f"{where}: {run.label} is leaky. Remove it.")
    return run
