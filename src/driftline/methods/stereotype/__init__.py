"""The mean trajectory of the decoded class. What a method scores above it is more than a habit."""

from driftline.methods import scratch
from driftline.methods.interface import Method, Stage

ADAPT = Stage(
    "driftline.methods.stereotype.model:adapt", scratch.ScratchSettings, any_channels=True
)

METHOD = Method(
    summary="Decodes each trial's class as `scratch` does, and plays that class's mean trajectory",
    fit=Stage("driftline.methods.stereotype.model:fit"),
    adapt={"few-shot": ADAPT, "oracle": ADAPT},
    regressor="driftline.methods.stereotype.model:StereotypeModel",
    classifier="driftline.methods.stereotype.model:StereotypeModel",
    adapts_to_every_day=True,
    multi_task=True,
    causal=False,
    search={"class_penalty": (0.1, 0.3, 1, 3, 10, 30, 100, 300)},
)
