"""The decoder that is never recalibrated: the "Static" baseline of the UnSPC paper."""

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.settings.training import MlpSettings

METHOD = Method(
    summary="A small network trained on the source days and left as it is",
    fit=Stage("driftline.methods.static.train:fit", MlpSettings, trains=True, seconds=0.4),
    adapt={"zero-shot": OnNewDay.KEEP},
    regressor="driftline.methods.static.model:MlpModel",
    search={"learning_rate": (1e-3, 5e-3), "dropout": (0.1, 0.25, 0.5), "epochs": (20, 40)},
)
