"""An ensemble is a weighted mean of other runs' stored predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftline.errors import InputError, choices
from driftline.names import named
from driftline.protocols.access import ACCESS
from driftline.study.decoding import Decoded, Decoder
from driftline.study.runs import Run
from driftline.study.schema import Study

ByRole = Sequence[tuple[str, Decoded]]  # one run's days, for one target and source


@dataclass(frozen=True)
class Ensemble:
    name: str
    members: list[Run]

    @property
    def label(self) -> str:
        return f"ensemble ({self.name})"

    @property
    def neediest(self) -> Run:
        """The member that is handed the most of a new day."""
        return max(self.members, key=lambda run: list(ACCESS).index(run.access))

    @property
    def identity(self) -> dict[str, str]:
        return {"method": "ensemble", "variant": self.name, "access": self.neediest.access}


def resolve_ensembles(study: Study, all_runs: Sequence[Run], runs: Sequence[Run]) -> list[Ensemble]:
    """Those whose members are all among `runs`, which may be fewer than the study's."""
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


def add_ensemble(
    ensemble: Ensemble, decoded: Mapping[str, ByRole], like: Decoder
) -> tuple[str, ByRole]:
    """The task that weighs the members on the validation days alone, and each day's mean."""
    members, days = [decoded[run.label] for run in ensemble.members], []
    cases = [[d.case(like.target) for role, d in own if role == "validation"] for own in members]
    name, add = f"{ensemble.label}/{like.target}/{like.source_names}", like.builder.add
    job = "score", like.builder.within()
    weights = add(f"weights/{name}", "ensemble:weigh", job=job, inputs={"members": cases})
    for place, (role, each) in enumerate(decoded[ensemble.neediest.label]):
        inputs = {"weights": weights, "members": [own[place][1].predictions for own in members]}
        mean = add(f"mean/{name}/{each.day.name}", "ensemble:mean", job=job, inputs=inputs)
        days.append((role, each._replace(predictions=mean)))
    return weights, days
