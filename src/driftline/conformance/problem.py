"""An easy simulated problem, and a method that is trained on it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from driftline.bundle import Array, Bundle
from driftline.config.runs import Run
from driftline.context import Context
from driftline.methods.interface import OnNewDay
from driftline.models.in_memory import Stages
from driftline.models.storage import from_bundle
from driftline.part import Part
from driftline.protocols.access import ACCESS

SEEDS = (0, 1)
SHOTS = 15


def tuned_counts(seed: int, bins: int = 400, channels: int = 12) -> tuple[Array, Array]:
    """Counts that a linear decoder can read, and the position behind them."""
    rng = np.random.default_rng(seed)
    phase = np.cumsum(rng.normal(0.15, 0.05, bins))
    position = np.column_stack([np.cos(phase), np.sin(0.7 * phase)])
    angles = np.linspace(0, 2 * np.pi, channels, endpoint=False)
    return rng.poisson(12 + 7 * position @ [np.cos(angles), np.sin(angles)]), position


def easy_day(seed: int, bins: int = 1000) -> Part:
    counts, position = tuned_counts(seed, bins)
    starts = np.arange(0, bins, 20)
    return Part(
        signal=counts.astype(np.uint8),
        channels=tuple(f"electrode {index}" for index in range(counts.shape[1])),
        bin_s=0.05,
        segments=np.array([[0, bins // 2], [bins // 2 + 5, bins]]),
        windows=np.column_stack([starts + 2, starts + 18]),
        labels=(10 + 3 * position).astype(np.float32),
    )


SOURCE, CALIBRATION, TEST = easy_day(0), easy_day(1), easy_day(2, bins=300)


def as_classes(part: Part) -> Part:
    """Whether each trial is mostly to the left or to the right, where that is known."""
    means = part.window_means(part.known_labels)[:, 0]
    sides = [None if np.isnan(each) else str(each > 10) for each in means]
    return part.with_classes(sides, ["False", "True"])


def granted(access: str) -> Part:
    if not ACCESS[access].labels:
        return replace(CALIBRATION, labels=None)
    labels = CALIBRATION.known_labels.copy()
    if ACCESS[access].labels == "shots":
        labels[CALIBRATION.windows[SHOTS, 0] :] = np.nan
    return replace(CALIBRATION, labels=labels)


class Trained:
    """A run's model for a new day. A method that cannot `predict` learns two classes."""

    def __init__(self, run: Run, seeds: tuple[int, ...] = SEEDS) -> None:
        self.run, self.method, self.context = run, run.method, Context(seeds=seeds)
        stages = Stages(run.method, run.access, run.stage_settings)
        source, day = SOURCE, granted(run.access)
        if not self.method.regressor:
            source, day = as_classes(source), day if day.labels is None else as_classes(day)
        if "rest" in self.method.adapt:
            source = replace(source, rest=replace(SOURCE, labels=None))
        is_refitted = run.adaptation is OnNewDay.REFIT
        self.fitted = Bundle() if is_refitted else stages.fit([source], self.context)
        self.as_fitted = {key: array.copy() for key, array in self.fitted.arrays.items()}
        self.stored = stages.adapt(self.fitted, day, [source], self.context)
        self.model = self.restored(self.stored)

    @cached_property
    def outputs(self) -> Array:
        return self.decode(TEST)

    def restored(self, stored: Bundle) -> Any:
        return from_bundle(self.method.model, stored)

    def decode(self, part: Part, model: Any = None) -> Array:
        apply = getattr(model or self.model, "predict" if self.method.regressor else "classify")
        return apply(replace(part, labels=None), self.context)
