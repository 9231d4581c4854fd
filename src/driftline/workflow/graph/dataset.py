"""The tasks of one data set, from its files to its scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from driftline.config.ensembles import Ensemble
from driftline.config.runs import Run
from driftline.config.schema import Study
from driftline.errors import InputError
from driftline.methods.interface import OnNewDay
from driftline.protocols.folds import Fold, SourceDays, leave_one_out, make_folds
from driftline.sources.interface import Day
from driftline.workflow.graph.builder import Builder
from driftline.workflow.graph.days import DayTasks, add_survey
from driftline.workflow.graph.decoding import Decoded, RunTasks
from driftline.workflow.graph.description import describe
from driftline.workflow.graph.ensembles import ByRole, add_ensemble
from driftline.workflow.graph.tuning import add_choice

MOST_SOURCES_SHOWN = 8  # A figure has no more colours that can be told apart.


class Found(NamedTuple):
    """One data set, ready to become tasks."""

    study: Study
    runs: list[Run]
    ensembles: list[Ensemble]
    days: list[Day]
    others: list[Day]  # that it transfers to


@dataclass
class Dataset:
    """What the report is given: plain values, and the names of stored results."""

    description: dict[str, Any]
    inputs: dict[str, Any]
    timed: list[dict[str, str]] = field(default_factory=list)


def add_dataset(name: str, found: Found, builder: Builder) -> Dataset:
    """Adds one data set's tasks."""
    study, runs, ensembles, own, others = found
    days, protocol = [DayTasks(day, study, builder) for day in own + others], study.protocol
    names, across_people = [day.name for day in days], protocol.is_cross_subject
    if across_people:
        folds = leave_one_out(names, protocol.held_out)
    else:
        sources = SourceDays(first=len(own)) if others else protocol.source_days
        folds = make_folds(names, sources, protocol.validation_days)

    @cache
    def cut(**how: Any) -> list[DayTasks]:
        return [replace(day, **how) for day in days]

    most, asked = max(len(f.source) for f in folds), max(run.training_days or 0 for run in runs)
    if asked > most and not builder.rehearsal:
        raise InputError(f"methods: training_days is {asked}, but the source has {most}. Lower it.")
    shown = folds[0 if protocol.source_days.pairs else -1]  # It ends on the last day.
    unnamed = "simulated" if own[0].files[0].writer else next(iter(study.data.source), study.name)
    surveyed = cut(filter=runs[0].filter) if all(run.filter for run in runs) else days
    dataset = Dataset(
        describe(name, study, runs, ensembles)
        | {"example_day": days[shown.new[-1]].name, "tuned": [], "portrayed": [], "weighted": []}
        | {"at_rest": []},
        {"survey": add_survey(study, surveyed, folds, builder)}
        | {"examples": [], "choices": [], "portraits": [], "weights": [], "rest_portraits": []},
    )
    lines, done = [], defaultdict[tuple[str, int], dict[str, ByRole]](dict)
    for run, target, (place, fold) in product(runs, study.data.targets, enumerate(folds)):
        own_days = cut(filter=run.filter, order=run.split)
        trained = cut(filter=run.filter, whole=True) if across_people else own_days
        source = [trained[index] for index in fold.source]
        which = f"without {names[fold.new[0]]}" if across_people else f"from {source[-1].name}"
        tasks = RunTasks(run, target, source, study, builder, which if len(folds) > 1 else "")
        if run.candidates:
            choice = add_choice(tasks, [own_days[index] for index in fold.validation])
            tasks = replace(tasks, choice=choice)
            dataset.inputs["choices"].append(choice)
            dataset.description["tuned"].append([run.label, target, tasks.source_names])
        decoded = done[target, place][run.label] = _decode(tasks, own_days, fold)
        lines += [(_row(tasks, d.day, role), d, tasks.probe(d)) for role, d in decoded]
        dataset.timed += [{"dataset": name or unnamed} | row for row in _timed(tasks, decoded)]
        if fold is shown and run.is_shown:
            _add_examples(dataset, tasks, decoded[-1][1])
            people = [*fold.source[-MOST_SOURCES_SHOWN:], fold.new[-1]]
            _add_rest_diagnostics(dataset, tasks, [own_days[index] for index in people])
    for ensemble, target in product(ensembles, study.data.targets):  # There is then one fold.
        like = RunTasks(ensemble.neediest, target, [days[i] for i in shown.source], study, builder)
        weights, means = add_ensemble(ensemble, done[target, 0], like)
        lines += [(_row(like, d.day, role) | ensemble.identity, d, {}) for role, d in means]
        dataset.inputs["examples"].append(means[-1][1].case(target))
        dataset.inputs["weights"].append(weights)
        dataset.description["weighted"].append([ensemble.label, target])
    rows = [{"dataset": name or unnamed} | row for row, *_ in lines]
    cases = [d.case(row["target"]) | {"handed": d.granted} | probe for row, d, probe in lines]
    dataset.inputs["scores"] = builder.add(
        "scores",
        "score:score",
        job=("score", builder.within()),
        link="",
        settings={"rows": rows},
        inputs={"cases": cases},
    )
    return dataset


def _add_examples(dataset: Dataset, tasks: RunTasks, last: Decoded) -> None:
    run, embedding = tasks.run, tasks.embedding(last)
    case = last.case(tasks.target) | ({"embedding": embedding} if embedding else {})
    dataset.inputs["examples"].append(case)
    is_first = tasks.target == next(iter(tasks.study.data.targets))
    if is_first and run.multi_task and not run.candidates and (diagnostics := tasks.diagnostics()):
        dataset.inputs["portraits"].append(diagnostics)
        dataset.description["portrayed"].append([run.label, [d.name for d in tasks.trained_on]])


def _add_rest_diagnostics(dataset: Dataset, tasks: RunTasks, people: list[DayTasks]) -> None:
    run, is_first = tasks.run, tasks.target in tasks.study.data.class_targets[:1]
    is_wanted = is_first and run.access == "rest" and run.diagnostics.figures and not run.candidates
    if is_wanted and (diagnostics := tasks.rest_diagnostics(people)):
        dataset.inputs["rest_portraits"].append(diagnostics)
        dataset.description["at_rest"].append([run.label, [each.name for each in people]])


def _decode(tasks: RunTasks, days: Sequence[DayTasks], fold: Fold) -> list[tuple[str, Decoded]]:
    own = fold.own if tasks.study.protocol.calibration else []
    return [
        *(("source", tasks.on_source_day(days[index])) for index in own),
        *(("validation", tasks.on_new_day(days[index])) for index in fold.validation),
        *(("new", tasks.on_new_day(days[index])) for index in fold.new),
    ]


def _row(tasks: RunTasks, scored: DayTasks, role: str) -> dict[str, Any]:
    trained_on, date = tasks.source[-1].day.date, scored.day.date
    if tasks.study.protocol.is_cross_subject:
        date = None
    return {
        "source": tasks.source_names,
        "recording": scored.name,
        **tasks.run.identity,
        "target": tasks.target,
        "role": role,
        "days": (date - trained_on).days if date and trained_on else 0,
    }


def _timed(tasks: RunTasks, decoded: list[tuple[str, Decoded]]) -> list[dict[str, str]]:
    stages, adaptation = [], tasks.run.adaptation
    if not all(each.is_new for _, each in decoded) or adaptation is not OnNewDay.REFIT:
        stages.append(("fit", "", tasks.fit()))
    if adaptation is not OnNewDay.KEEP:
        new = [each for _, each in decoded if each.is_new]
        stages += [("adapt", d.day.name, task) for d in new for task in d.model[1:] or d.model]
    stages += [("predict", each.day.name, each.predictions) for _, each in decoded]
    common = tasks.run.identity | {"target": tasks.target, "source": tasks.source_names}
    return [
        common | {"recording": day, "stage": stage, "task": task} for stage, day, task in stages
    ]
