"""Training tasks that differ only in their days and in some weights become one stacked task.

Rounding depends on a stack's shape. So stacks follow from the study alone, never from what is
stored, and a stack's key covers all of its cases.
"""

from collections import defaultdict
from dataclasses import replace

from driftline.store.tasks import Graph, Task
from driftline.study.builder import Builder

STACK, UNSTACK = "driftline.steps.decode:stack", "driftline.steps.decode:unstack"


def stack_tasks(builder: Builder) -> dict[str, tuple[str, int]]:
    """For each task that is now taken from a stack: that stack, and its number of cases."""
    graph, stacked = builder.graph, dict[str, tuple[str, int]]()
    users = defaultdict(list)
    for name, task in graph.tasks.items():
        for each in task.input_names:
            users[each].append(name)
    for (_, most), names in builder.stackable.items():
        for start in range(0, len(names), most):
            if len(cases := names[start : start + most]) > 1:
                stack = _add_stack(builder, cases, users)
                stacked |= dict.fromkeys(cases, (stack, len(cases)))
    if stacked:
        _sort(graph)
    return stacked


def _add_stack(builder: Builder, names: list[str], users: dict[str, list[str]]) -> str:
    tasks = builder.graph.tasks
    cases, stack = [tasks[name] for name in names], f"stack/{names[0]}"
    # A rehearsal has one job for each rule, which may both feed the stack and wait for it.
    job = cases[0].job if builder.rehearsal else builder.unused_job(f"{cases[0].job}-stack")
    tasks[stack] = replace(
        cases[0],
        step=STACK,
        settings={"calls": [case.settings["call"] for case in cases]},
        inputs={"cases": [case.inputs for case in cases]},
        job=job,
        seconds=sum(case.seconds for case in cases),
    )
    for index, (name, case) in enumerate(zip(names, cases, strict=True)):
        tasks[name] = Task(
            step=UNSTACK,
            settings={"index": index},
            inputs={"stack": stack},
            job=job,
        )
        for user in users[name]:  # Its predictions come along, and save a job.
            if tasks[user].job == case.job:
                tasks[user] = replace(tasks[user], job=job)
    return stack


def _sort(graph: Graph) -> None:
    """Inputs first, and otherwise in the order as it was."""
    ordered: dict[str, Task] = {}

    def place(name: str) -> None:
        if name in graph.tasks and name not in ordered:
            for each in graph.tasks[name].input_names:
                place(each)
            ordered[name] = graph.tasks[name]

    for name in graph.tasks:
        place(name)
    graph.tasks = ordered
