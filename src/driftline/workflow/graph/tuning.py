"""The tasks that choose a tuned run's settings. No test part of a new day is among their inputs."""

import math
from collections.abc import Sequence
from dataclasses import replace

from driftline.errors import InputError
from driftline.workflow.graph.days import DayTasks
from driftline.workflow.graph.decoding import RunTasks


def add_choice(tasks: RunTasks, validation: Sequence[DayTasks]) -> str:
    """Adds the choice of a candidate, scored on validation days or on held-back source data."""
    if tasks.study.protocol.is_cross_subject:
        if len(people := tasks.source) < 2:
            raise InputError("tune: it takes two source people, so three in all. Remove `tune`.")
        kept = len(people) - math.ceil(len(people) / 5)
        validation = [replace(each, whole=False) for each in people[kept:]]
        tasks = replace(tasks, source=people[:kept])
    elif not validation:
        inner = [replace(day, inner=True) for day in tasks.source]
        tasks, validation = replace(tasks, source=inner), inner[-1:]
    candidates = []
    for run in tasks.run.candidates:
        decoded = map(replace(tasks, run=run).on_new_day, validation)
        candidates.append([each.case(tasks.target) for each in decoded])
    builder, words = tasks.builder, (tasks.run.label, tasks.target, tasks.fold)
    return builder.add(
        tasks.task_name("choice"),
        "choose:choose",
        job=("choose", builder.within(*() if builder.rehearsal else words)),
        link="choice.safetensors",
        inputs={"candidates": candidates},
    )
