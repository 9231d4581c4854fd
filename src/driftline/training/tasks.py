"""A multi-task model's record of its targets, each with its own scaling."""

from collections.abc import Sequence

from driftline.bundle import Bundle
from driftline.part import Part
from driftline.training import frontend
from driftline.training.context import Context


def describe_tasks(source: Sequence[Part]) -> Bundle:
    tasks = source[0].tasks
    are_classes = [each.classes is not None for each in tasks.values()]
    model = Bundle(info={"tasks": list(tasks), "are_classes": are_classes})
    for index, name in enumerate(tasks):
        model |= frontend.label_scaling([day.tasks[name] for day in source]).under(f"task{index}")
    return model


def task(model: Bundle, index: int) -> Bundle:
    """What the model keeps for one target."""
    return model.inner(f"task{index}")


def asked(model: Bundle, context: Context) -> int:
    return model.info["tasks"].index(context.target)
