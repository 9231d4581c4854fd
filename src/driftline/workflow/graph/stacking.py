"""Training tasks that differ only in their days and in some weights become one stacked task.

Rounding depends on a stack's shape. So stacks follow from the study alone, never from what is
stored, and a stack's key covers all of its cases.
"""

from dataclasses import replace

from driftline.store.tasks import Graph, Task
from driftline.workflow.graph.builder import Builder

STACK, UNSTACK = "driftline.workflow.steps.decode:stack", "driftline.workflow.steps.decode:unstack"


def stack_tasks(builder: Builder) -> dict[str, tuple[str, int]]:
    """Merges stackable tasks. Returns, for each one merged, its stack and that stack's size."""
    graph, stacked = builder.graph, dict[str, tuple[str, int]]()
    for (_, most), names in builder.stackable.items():
        for start in range(0, len(names), most):
            if len(cases := names[start : start + most]) > 1:
                stack = _add_stack(builder, cases)
                stacked |= dict.fromkeys(cases, (stack, len(cases)))
    if stacked:
        _sort(graph)
    return stacked


def _add_stack(builder: Builder, names: list[str]) -> str:
    tasks = builder.graph.tasks
    cases, stack = [tasks[name] for name in names], f"stack/{names[0]}"
    job, is_fit = cases[0].job, names[0] not in builder.days
    job += "" if is_fit else f"/stack-{builder.days[names[0]]}"
    tasks[stack] = replace(
        cases[0],
        step=STACK,
        settings={"calls": [case.settings["call"] for case in cases]},
        inputs={"cases": [case.inputs for case in cases]},
        job=job,
        seconds=sum(case.seconds for case in cases),
    )
    for index, (name, case) in enumerate(zip(names, cases, strict=True)):
        # A fit keeps its own job, which gives it its name.
        own = case.job if is_fit and not builder.rehearsal else job
        tasks[name] = Task(
            step=UNSTACK, settings={"index": index}, inputs={"stack": stack}, job=own
        )
        if builder.days.pop(name, None):
            builder.links[name] = f"{builder.word(*name.split('/'))}.safetensors"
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
