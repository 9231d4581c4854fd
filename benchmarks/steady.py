"""`steady` at the rig, on one core: fitting, adapting, and each step's time and memory.

usage: OMP_NUM_THREADS=1 python benchmarks/steady.py

The recordings are simulated: 12 minutes in 50 ms bins.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from measure import DRIFTLINE, judge, measure

import driftline
from driftline.rig import fitting
from driftline.rig.file import DecoderFile
from driftline.sources.simulator import Simulation
from driftline.sources.simulator.nwb import write_day

TRIALS = 330
TARGETS = "--target", "cursor_pos", "--velocity-of", "cursor_pos"


def step_times(path: Path, steps: int) -> tuple[np.ndarray, float]:
    """In ms, and the MB that the process grew by after its first thousand steps."""
    decoder, times = driftline.load(path), np.ones(steps)
    counts = np.random.default_rng(0).poisson(0.7, (1000, len(decoder.channels)))
    for index in range(steps):
        if index == len(counts):
            before = psutil.Process().memory_info().rss
        start = time.perf_counter()
        decoder.step(counts[index % len(counts)])
        times[index] = 1000 * (time.perf_counter() - start)
    return times, (psutil.Process().memory_info().rss - before) / 1e6


def rig(folder: Path, channels: int, steps: int) -> list[float]:
    days = [folder / f"day{day}.nwb" for day in (0, 7)]
    for path, day in zip(days, (0, 7), strict=True):
        write_day(path, simulation=Simulation(units=channels, trials=TRIALS), day=day)
    fit = measure(*DRIFTLINE, "fit", days[0], *TARGETS, "-o", folder / "decoder")
    adapt = measure(*DRIFTLINE, "adapt", folder / "decoder", days[1], "-o", folder / "today")
    file = DecoderFile.load(folder / "decoder")
    day = fitting.read_for(file, days[1:], "", to_adapt=True)
    times, grown = step_times(folder / "today", steps)
    start = time.perf_counter()
    fitting.adapted(file, day)
    alone = time.perf_counter() - start
    print(f"\n{channels} channels, {len(day.part.signal) * day.part.bin_s / 60:.1f} minutes:")
    print(f"  peak memory: fit {fit.peak_mb:.0f} MB, adapt {adapt.peak_mb:.0f} MB")
    return [fit.wall_seconds, adapt.wall_seconds, alone, *np.percentile(times, [50, 99]), grown]


def main() -> bool:
    names = [
        "`fit`",
        "`adapt`",
        "adapting alone",
        "a step's median",
        "its 99th percentile",
        "growth",
    ]
    units, limits = [" s"] * 3 + [" ms"] * 2 + [" MB"], [60, 4, 4, 0.2, 1, 1]
    with tempfile.TemporaryDirectory() as folder:
        usual = rig(Path(folder), 96, 1_000_000)
        met = [judge(f"  {n}", *each) for n, *each in zip(names, usual, limits, units, strict=True)]
        for name, value, unit in zip(names, rig(Path(folder), 1024, 20_000), units, strict=True):
            print(f"  {name}: {value:.2f}{unit}")
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
