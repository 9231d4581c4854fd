"""The decoder that is never recalibrated: the "Static" baseline of the UnSPC paper."""

from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.training.settings import MlpSettings

METHOD = Method(
    summary="A small network trained on the source days and left as it is",
    fit=Stage("driftline.methods.static.train:fit", MlpSettings, trains=True, seconds=0.4),
    adapt={"zero-shot": OnNewDay.KEEP},
    predict="driftline.training.mlp:predict",
    stream="driftline.training.mlp:stream",
    features="driftline.training.mlp:features",
    search={"learning_rate": (1e-3, 5e-3), "dropout": (0.1, 0.25, 0.5), "epochs": (20, 40)},
)
