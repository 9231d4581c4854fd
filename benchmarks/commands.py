"""Every command and Python call, on a lab's folder and on ten times its channels, minutes and days.

usage: OMP_NUM_THREADS=1 python benchmarks/commands.py

The folder holds two simulated days of five minutes and 96 channels. `run` has `wiener` and an
estimator, and `fit` has a tenth of `steady`'s steps.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measure import DRIFTLINE, judge, measure

from driftline.sources.simulator import Simulation
from driftline.sources.simulator.nwb import write_day

SIZES = {
    "small": (96, 135, 2),
    "channels": (960, 135, 2),
    "minutes": (96, 1350, 2),
    "days": (96, 135, 20),
}
STUDY = {
    "data": {"files": "data/*.nwb", "targets": {"position": "cursor_pos"}},
    "methods": ["wiener", {"ridge": {"class": "sklearn.linear_model.Ridge"}}],
    "seeds": 1,
}
COMMANDS = {
    "`inspect`": "inspect data/0.nwb",
    "`init`": "init data",
    "`run --dry-run`": "run study.yaml --dry-run",
    "`run`": "run study.yaml --cores 2",
    "`run`, with nothing to do": "run study.yaml",
    "`figures`, with nothing to redraw": "figures study",
    "`explain`": "explain results/study/scores.csv",
    "`verify`": "verify",
    "`gc`": "gc",
    "`fit`": "fit {sources} --target cursor_pos --set steps=120 -o decoder",
    "`adapt`": "adapt decoder data/0.nwb -o today",
    "`decode` to CSV": "decode today data/0.nwb -o decoded.csv",
    "`decode` to NWB": "decode today data/0.nwb -o decoded.nwb",
}
CALLS = {
    "`open_results`, scores and predictions": "r = driftline.open_results('results/study'); "
    "r.scores; r.predictions('wiener', recording='1')",
    "`load`, and a step": "d = driftline.load('today'); d.step([0] * len(d.channels))",
}
ALONE = ["--help", "--version", "list", "check sklearn.linear_model.Ridge"]


def timed(folder: Path, units: int, trials: int, days: int) -> dict[str, tuple[float, float]]:
    (folder / "data").mkdir(parents=True)
    (folder / "study.yaml").write_text(json.dumps(STUDY))
    for day in range(days):
        write_day(
            folder / f"data/{day}.nwb", simulation=Simulation(units=units, trials=trials), day=day
        )
    sources = " ".join(f"data/{day}.nwb" for day in range(days // 2))
    lines = {
        name: [*DRIFTLINE, *line.format(sources=sources).split()] for name, line in COMMANDS.items()
    }
    lines |= {
        name: [sys.executable, "-c", f"import driftline; {code}"] for name, code in CALLS.items()
    }
    return {name: measure(*line, cwd=folder)[:2] for name, line in lines.items()}


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        found = pd.DataFrame(
            {name: timed(Path(scratch, name), *size) for name, size in SIZES.items()}
        )
    seconds, table = (
        found.map(lambda each: each[0]),
        found.map(lambda each: f"{each[0]:.1f} s, {round(each[1], -1):,.0f} MB"),
    )
    print(table.to_markdown())
    alone = {
        line: statistics.median(measure(*DRIFTLINE, *line.split()).wall_seconds for _ in range(3))
        for line in ALONE
    }
    print(*(f"{line}: {each:.2f} s" for line, each in alone.items()), sep="\n")
    growth = seconds.div(seconds.small, axis=0).max(axis=None)
    return judge("--help", alone["--help"], 0.3, " s") & judge("The most growth", growth, 10, " ×")


if __name__ == "__main__":
    sys.exit(not main())
