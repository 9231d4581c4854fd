"""The workflow beside an earlier release's, and dry runs of 10,000 results.

usage: python benchmarks/workflow.py COMMIT [STUDY]...
"""

import json
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

from measure import DRIFTLINE, ROOT, checked_out, judge, measure

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
REPEATS = 2


def beside(release: Path, study: str, folder: Path) -> list[bool]:
    """In turn, so that a slow spell of the machine slows both."""
    seconds, run = {ROOT: 0.0, release: 0.0}, [*DRIFTLINE, "run", study, "--cores", 2]
    for turn in range(REPEATS):
        for code in release, ROOT:
            os.environ["PYTHONPATH"] = str(code / "src")
            out = folder / f"{Path(study).stem}-{turn}-{code == ROOT}"
            seconds[code] += measure(*run, "--out", out, cwd=folder).wall_seconds / REPEATS
    print(f"{study}: {seconds[ROOT]:.0f} s, against {seconds[release]:.0f} s")
    met = [judge("time, over the release's", seconds[ROOT] / seconds[release], 1.1, " ×")]
    plain = [*SNAKEMAKE, "--cores", 2, "--config", f"study={study}", f"out={out}"]
    for name, command in ("driftline run", [*run, "--out", out]), ("snakemake", plain):
        idle = statistics.median(measure(*command, cwd=folder).wall_seconds for _ in range(5))
        met.append(judge(f"nothing to do, {name}", idle, 3, " s"))
    return met


def dry_runs(folder: Path) -> list[bool]:
    """An aligner for each ordered pair of days. Each is too long to share a job."""
    source = {"simulator": {"days": [*range(71)], "units": 96, "trials": 150}}
    study = {"data": {"source": source, "targets": {"position": "cursor_pos"}}}
    study |= {"methods": "cyclegan", "protocol": {"source_days": "pairs"}}
    (folder / "pairs.yaml").write_text(json.dumps(study))
    ours = measure(*DRIFTLINE, "run", "pairs.yaml", "--dry-run", cwd=folder)
    plain = measure(*SNAKEMAKE, "--dry-run", "--configfile", "pairs.yaml", cwd=folder)
    results, jobs = map(int, re.findall(r"(\d+) results are stored; (\d+) jobs", ours.output)[0])
    assert results >= 10_000
    print(f"{results:,} results in {jobs:,} jobs")
    return [
        judge("driftline run --dry-run", ours.wall_seconds, 20, " s"),
        judge("snakemake --dry-run", plain.wall_seconds, 20, " s"),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        release = checked_out(sys.argv[1], Path(scratch, "release"))
        met = dry_runs(Path(scratch))
        for study in ["demo", *(str(Path(each).resolve()) for each in sys.argv[2:])]:
            met += beside(release, study, Path(scratch))
    sys.exit(not all(met))
