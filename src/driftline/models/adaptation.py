"""Which stages make a new day's model. Studies, the rig and the checks all ask here."""

from collections.abc import Callable
from typing import TypeVar

from driftline.methods.interface import OnNewDay, Stage

T = TypeVar("T")  # a stage's result: in a study the name of its task, and in memory its bundle


def model_for_new_day(
    adaptation: Stage | OnNewDay,
    *,
    fitted: Callable[[], T],
    refitted: Callable[[], T],
    adapted: Callable[[Stage, list[T]], T],
) -> list[T]:
    """The results that make up the model, each overlaying those before it.

    `adapted` runs a stage on the model so far, which is empty for one that serves all targets.
    """
    if isinstance(adaptation, OnNewDay):
        return [fitted() if adaptation is OnNewDay.KEEP else refitted()]
    if not adaptation.serves_all_targets:
        return [adapted(adaptation, [fitted()])]
    model = [fitted(), adapted(adaptation, [])]
    return [*model, adapted(adaptation.read_out, model)] if adaptation.read_out else model
