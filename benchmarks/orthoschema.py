"""What the orthogonality loss adds to a training step, and the time to adapt to a new day.

usage: OMP_NUM_THREADS=1 python benchmarks/orthoschema.py

The counts are random, as neither time depends on their values.
"""

import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
from measure import judge

from driftline.context import Checkpoints, Context
from driftline.methods import orthoschema
from driftline.methods.multitask import NetworkSettings, TransferSettings, adapt, train
from driftline.part import Part

CONTEXT = Context(seeds=(0,))
ROUNDS = 7
WEIGHTS = {k: v for k, v in orthoschema.METHOD.defaults.items() if k.endswith("weight")}
sized = partial(NetworkSettings, **WEIGHTS)
SIZES = {  # settings, and a day's units and bins in a trial
    "default size": (sized(steps=40), 50, 40),
    "ten times the units": (sized(steps=20), 500, 40),
    "the paper's size": (sized(depth=6, width=128, maps=64, steps=3), 200, 350),
}


def random_day(name: str, units: int, bins: int, trials: int = 120, shots: int = 120) -> Part:
    rng, starts = np.random.default_rng(0), bins * np.arange(trials)
    part = Part(
        signal=rng.poisson(1, (trials * bins, units)).astype(np.uint8),
        channels=tuple(f"{name} {unit}" for unit in range(units)),
        bin_s=0.01,
        segments=np.array([[0, trials * bins]]),
        windows=np.column_stack([starts, starts + bins]),
    )
    labels = rng.normal(size=(trials * bins, 2)).astype(np.float32)
    labels[shots * bins :] = np.nan
    classes = [str(trial % 8) if trial < shots else None for trial in range(trials)]
    targets = dict.fromkeys(("position", "velocity", "acceleration"), replace(part, labels=labels))
    return replace(part, targets=targets | {"direction": part.with_classes(classes, [*"01234567"])})


def step_seconds(source: list[Part], settings: NetworkSettings) -> list[float]:
    """A checkpoint that is due after every step serves as a clock."""
    marks = []
    clock = Checkpoints({}, lambda _: marks.append(time.process_time()), every_seconds=0)
    train.fit(source, settings, replace(CONTEXT, checkpoints=clock))
    return np.diff(marks).tolist()


def main() -> bool:
    met = []
    for name, (settings, units, bins) in SIZES.items():
        source = [random_day(day, units, bins) for day in "ab"]
        both = settings, replace(settings, orthogonality_weight=0)
        rounds = np.array([[step_seconds(source, each) for each in both] for _ in range(ROUNDS)])
        with_loss, without = np.median(rounds, axis=(0, 2))
        print(f"\n{name}: a step takes {1000 * without:.1f} ms")
        met.append(judge("  the loss adds", 100 * (with_loss / without - 1), 5, "%"))
        if settings.depth == sized().depth:  # The paper's size is for a GPU.
            model, day = (
                train.fit(source, settings, CONTEXT),
                random_day("c", units, bins, shots=16),
            )
            start = time.perf_counter()
            adapt.adapt(model, day, TransferSettings(selective=True), CONTEXT)
            met.append(judge("  adapting", time.perf_counter() - start, 10, " s"))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
