"""The demo on two cores, and growth to ten times the size.

usage: python benchmarks/pipeline.py
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import DRIFTLINE, Measured, judge, measure

ROOT = Path(__file__).resolve().parents[1]
USUAL = {"days": [0, 7], "units": 96, "trials": 300}  # ten minutes a day
TENFOLD = {"minutes": {"trials": 3000}, "channels": {"units": 960}, "days": {"days": [*range(20)]}}


def demo(out: Path) -> list[bool]:
    first = measure(ROOT / "scripts/reproduce", "--cores", 2, "--out", out)
    return [
        judge("demo", first.wall_seconds, 120, " s"),
        judge("demo, largest process", first.peak_mb, 1500, " MB"),
    ]


def simulated(folder: Path, simulation: dict[str, object]) -> Measured:
    folder.mkdir()
    study = {
        "data": {"source": {"simulator": simulation}, "targets": {"position": "cursor_pos"}},
        "methods": ["wiener", {"unspc": {"epochs": 4, "cycles": 2}}],
        "seeds": 5,
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return measure(*DRIFTLINE, "run", "study.yaml", "--cores", 2, cwd=folder)


def growth(folder: Path) -> list[bool]:
    usual, met = simulated(folder / "usual", USUAL), []
    print(f"\nusual size: {usual.wall_seconds:.0f} s, {usual.peak_mb:.0f} MB")
    for name, change in TENFOLD.items():
        large = simulated(folder / name, USUAL | change)
        met.append(judge(f"10 × {name}, time", large.wall_seconds / usual.wall_seconds, 10, " ×"))
        met.append(judge(f"10 × {name}, largest process", large.peak_mb, 1500, " MB"))
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all(demo(Path(scratch, "demo")) + growth(Path(scratch))))
