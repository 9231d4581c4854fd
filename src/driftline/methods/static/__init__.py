"""The decoder that is never recalibrated: the "Static" baseline of the UnSPC paper."""

from dataclasses import replace

from driftline.methods.interface import RESCALE, Method, OnNewDay, Stage
from driftline.settings.training import MlpSettings

METHOD = Method(
    summary="A small network trained on the source days and left as it is",
    fit=Stage(f"{__name__}.train:fit", MlpSettings, trains=True, seconds=0.4),
    adapt={"zero-shot": OnNewDay.KEEP},
    regressor=f"{__name__}.model:MlpModel",
    search={"learning_rate": (1e-3, 5e-3), "dropout": (0.1, 0.25, 0.5), "epochs": (20, 40)},
)
# The control for every adaptive method: how much of a gain is mere rescaling?
RENORM = replace(
    METHOD,
    summary="The static network behind the new day's own scaling",
    adapt={"unlabelled": RESCALE},
)
# Its ceiling: the "ideal" decoder of the UnSPC paper.
ORACLE = replace(
    METHOD,
    summary="The static network trained afresh on each day's own labels",
    adapt={"oracle": OnNewDay.REFIT},
)
