"""The mean trajectory of the decoded class. What a method scores above it is more than a habit."""

from driftline.methods import scratch
from driftline.methods.interface import Method, Stage

ADAPT = Stage(f"{__name__}.model:adapt", scratch.ScratchSettings, any_channels=True)

METHOD = Method(
    summary="Decodes each trial's class as `scratch` does, and plays that class's mean trajectory",
    fit=Stage(f"{__name__}.model:fit"),
    adapt={"few-shot": ADAPT, "oracle": ADAPT},
    regressor=f"{__name__}.model:StereotypeModel",
    classifier=f"{__name__}.model:StereotypeModel",
    adapts_to_every_day=True,
    multi_task=True,
    causal=False,
    search={"class_penalty": (0.1, 0.3, 1, 3, 10, 30, 100, 300)},
)
