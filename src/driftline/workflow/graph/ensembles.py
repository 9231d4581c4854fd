"""The tasks that weigh an ensemble's members and average their predictions."""

from collections.abc import Mapping, Sequence

from driftline.config.ensembles import Ensemble
from driftline.workflow.graph.decoding import Decoded, RunTasks

ByRole = Sequence[tuple[str, Decoded]]  # one run's days, for one target and source


def add_ensemble(
    ensemble: Ensemble, decoded: Mapping[str, ByRole], like: RunTasks
) -> tuple[str, ByRole]:
    """Adds a task that weighs the members on the validation days alone, and each day's mean."""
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
