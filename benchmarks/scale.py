"""100 recordings against 10, and the share of CPU time that computes.

usage: python benchmarks/scale.py [WRIST_STUDY]
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import DRIFTLINE, judge, measure


def study_in(folder: Path, days: int, **keys: object) -> Path:
    source = {"simulator": {"days": [*range(days)], "units": 96, "trials": 150}}
    data = {"source": source, "targets": {"position": "cursor_pos"}}
    folder.mkdir()
    (folder / "study.yaml").write_text(json.dumps({"data": data, **keys}))
    return folder


def recordings(folder: Path) -> list[bool]:
    methods = ["wiener", "renorm", {"unspc": {"epochs": 4, "cycles": 2}}]
    few, many = (
        measure(*DRIFTLINE, "run", "study.yaml", "--cores", 2, cwd=each)
        for each in (study_in(folder / str(days), days, methods=methods) for days in (10, 100))
    )
    print(f"10 recordings: {few.wall_seconds:.0f} s, {few.peak_mb:.0f} MB")
    return [
        judge("100 recordings, time", many.wall_seconds / few.wall_seconds, 10, " ×"),
        judge("100 recordings, largest process", many.peak_mb / few.peak_mb, 10, " ×"),
    ]


def overhead(study: str, out: Path) -> list[bool]:
    """Computing is the time inside steps, without imports, hashing and scheduling."""
    run = measure(*DRIFTLINE, "run", study, "--cores", 2, "--out", out)
    records = [json.loads(path.read_bytes()) for path in out.glob("store/keys/*")]
    in_steps = sum(record["cpu_seconds"] for record in records) / run.cpu_seconds
    in_methods = sum((r["measured"] or {}).get("cpu_seconds", 0) for r in records) / run.cpu_seconds
    print(f"{study}: {run.wall_seconds:.0f} s, with {in_methods:.0%} of its CPU time in methods")
    return [judge("CPU time spent not computing", 100 - 100 * in_steps, 30, "%")]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = recordings(Path(scratch))
        met += overhead(sys.argv[1], Path(scratch, "wrist")) if sys.argv[1:] else []
    sys.exit(not all(met))
