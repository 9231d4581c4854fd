"""A training call's checkpoint, as one file."""

import os
import time
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError

from driftline.bundle import Array, Bundle
from driftline.context import Checkpoints

EVERY_SECONDS = 120.0


class Stopwatch:
    """Goes on from the time that a checkpoint had taken."""

    def __init__(self, taken: dict[str, float]) -> None:
        self._cpu = time.process_time() - taken.get("cpu_seconds", 0)
        self._wall = time.perf_counter() - taken.get("wall_seconds", 0)

    def read(self) -> dict[str, float]:
        return {
            "cpu_seconds": round(time.process_time() - self._cpu, 4),
            "wall_seconds": round(time.perf_counter() - self._wall, 4),
        }


def resume(path: Path | None) -> tuple[Checkpoints | None, Stopwatch]:
    if path is None:
        return None, Stopwatch({})
    saved = Bundle()
    with suppress(FileNotFoundError, SafetensorError):  # Training then starts afresh.
        saved = Bundle.load(path)
        print(f"resumed after {saved.info['wall_seconds']:.0f} s of training", flush=True)
    stopwatch = Stopwatch(saved.info)

    def save(states: dict[str, Array]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        Bundle(states, stopwatch.read()).save(draft := path.with_suffix(".tmp"))
        draft.replace(path)

    every = float(os.environ.get("DRIFTLINE_CHECKPOINT_SECONDS") or EVERY_SECONDS)
    return Checkpoints(saved.arrays, save, every), stopwatch
