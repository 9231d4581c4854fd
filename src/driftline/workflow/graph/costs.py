"""Rough CPU seconds of a method's stages under given settings. They size the jobs."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from driftline.config.runs import Run
from driftline.methods.interface import Stage

# These settings multiply the number of steps.
LENGTHS = (
    *("steps", "adapt_steps", "shot_steps", "spiking_steps", "synthesis_steps"),
    *("epochs", "adapt_epochs", "passes", "cycles"),
)
# A step's cost grows with these powers of them. Wide layers use the processor better, so it does
# not grow with the square of a width.
STEP_COST = {"width": 1.3, "neurons": 1.3, "window_ms": 0.5, "crop_ms": 1.0}
STEP_COST |= dict.fromkeys(("depth", "encoder_layers", "networks", "ticks"), 1.0)
STEP_COST |= dict.fromkeys(("crops", "trials", "adapt_crops", "adapt_trials"), 1.0)
STEP_COST |= {"windows": 0.5}  # SPINT's identities cost the same for any batch.
USUAL_BINS = 12_000  # in ten minutes
GPU_SPEED_UP, GPU_FLOOR = 25, 0.2  # Unmeasured. A small step costs its kernel launches.
# These decode a sliding window for each bin: a seed's seconds, over the square of the width.
PREDICTING = {"lfads": 1 / 1500, "nomad": 1 / 1500, "ndt2": 1 / 1500, "spint": 1 / 6000}


def training_seconds(run: Run, stage: Stage, settings: Mapping[str, Any], gpu: bool) -> float:
    """A seed's steps times the cost of each, which in adapting grows with the fitted model too."""
    ratios, cost = _ratios(stage, settings), _step_cost(stage, settings)
    if stage is run.adaptation:
        cost *= _step_cost(run.method.fit, vars(run.fit_settings))
    if epochs := settings.get("whole_epochs"):
        ratios["steps"] *= epochs * USUAL_BINS / settings["windows"] / settings["steps"]
    steps = math.prod(ratios.get(name, 1) for name in LENGTHS)
    return stage.seconds * steps * (max(cost / GPU_SPEED_UP, GPU_FLOOR) if gpu else cost)


def predicting_seconds(run: Run) -> float:
    factor = PREDICTING.get(run.name, 0)
    return factor and factor * vars(run.fit_settings)["width"] ** 2


def _step_cost(stage: Stage, settings: Mapping[str, Any]) -> float:
    """Relative to the defaults'."""
    ratios = _ratios(stage, settings)
    return math.prod(ratios.get(name, 1) ** power for name, power in STEP_COST.items())


def grows_with_data(settings: Mapping[str, Any]) -> bool:
    """Training does, unless it takes a set number of steps."""
    return bool(settings.get("whole_epochs")) or not any(n.endswith("steps") for n in settings)


def _ratios(stage: Stage, settings: Mapping[str, Any]) -> dict[str, float]:
    known = (f for f in fields(stage.settings) if f.name in (*LENGTHS, *STEP_COST))
    return {f.name: settings[f.name] / f.default for f in known if f.default}
