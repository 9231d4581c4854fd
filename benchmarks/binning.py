"""An hour of 256 units at 20 ms: beside FALCON's `bin_units`, from a file, and at ten times that.

usage: python benchmarks/binning.py     (it writes 1.6 GB of temporary files)
"""

import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from falcon_challenge.dataloaders import bin_units
from measure import Measured, judge, measure

from driftline.recordings.channels import identify_channels
from driftline.recordings.contents import Faults, Spikes
from driftline.recordings.spikes import SpikeBinner

UNITS, HOUR, WIDTH = 256, 3600, 0.02
RATES = np.random.default_rng(0).dirichlet(np.full(UNITS, 3)) * 18e6 / HOUR  # Hz
READ = """
import sys, time
from pathlib import Path
from driftline.recordings.formats import nwb
from driftline.workflow.steps.read import Reading, read
start = time.perf_counter()
opener = f"{nwb.__name__}:open_file"
read(Path(sys.argv[2]), file=Path(sys.argv[1]), opener=opener, reading=Reading(bin_ms=20))
print(time.perf_counter() - start)
"""


def train(unit: int, seconds: int) -> np.ndarray:
    rng = np.random.default_rng(unit)
    return np.sort(rng.uniform(0, seconds, rng.poisson(RATES[unit] * seconds)))


def ours(trains: list[np.ndarray]) -> np.ndarray:
    binner = SpikeBinner(Spikes(units=UNITS, train=trains.__getitem__), WIDTH, HOUR, Faults())
    counts = np.empty((binner.clock.bins, UNITS), binner.dtype, order="F")
    for block in binner.blocks(identify_channels(UNITS, None, "position", "")):
        counts[block.bins, block.channels] = block.values
    return counts


def from_memory() -> list[bool]:
    trains = [train(unit, HOUR) for unit in range(UNITS)]
    table, ends = pd.DataFrame({"spike_times": trains}), WIDTH * np.arange(1, HOUR / WIDTH + 1)
    ways = {"ours": lambda: ours(trains), "FALCON": lambda: bin_units(table, WIDTH, ends)}
    seconds, counts = {name: [] for name in ways}, {}
    for _ in range(5):
        for name, way in ways.items():
            start = time.perf_counter()
            counts[name] = way()
            seconds[name].append(time.perf_counter() - start)
    mine, theirs = map(np.median, seconds.values())
    print(f"{counts['ours'].sum():,} spikes: {mine:.3f} s against {theirs:.3f} s")
    return [
        judge("bins that differ", np.count_nonzero(counts["ours"] != counts["FALCON"]), 0),
        judge(f"time over FALCON's ({theirs / mine:.1f} times as fast)", mine / theirs, 0.1),
    ]


def from_file(folder: Path, seconds: int) -> Measured:
    """Only what the reader looks at is written, a unit at a time."""
    path = folder / f"{seconds}.nwb"
    with h5py.File(path, "w") as file:
        stops = np.cumsum([len(train(unit, seconds)) for unit in range(UNITS)])
        file["session_start_time"], file["units/spike_times_index"] = "2020-01-01", stops
        times = file.create_dataset("units/spike_times", (stops[-1],), np.float64)
        for unit, (first, stop) in enumerate(zip([0, *stops], stops, strict=False)):
            times[first:stop] = train(unit, seconds)
    return measure(sys.executable, "-c", READ, path, folder / f"{seconds}.zarr")


def growth(folder: Path) -> list[bool]:
    hour, ten = from_file(folder, HOUR), from_file(folder, 10 * HOUR)
    print(f"\nfile to zarr: {float(hour.output):.2f} s an hour; {float(ten.output):.2f} s for ten")
    return [
        judge("an hour, memory", hour.peak_mb, 1000, " MB"),
        judge("ten hours, memory", ten.peak_mb, 1000, " MB"),
        judge("ten hours, time", float(ten.output) / float(hour.output), 12, " ×"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak memory starts from its parent's, so this goes before the large arrays.
        sys.exit(not all(growth(Path(scratch)) + from_memory()))
