"""Running a command under a stopwatch."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DRIFTLINE = [sys.executable, "-m", "driftline.cli"]


class Measured(NamedTuple):
    wall_seconds: float
    peak_mb: float  # of the largest process that the command started
    output: str
    cpu_seconds: float  # of them all


def measure(*command: object, cwd: object = None) -> Measured:
    """Through a small process, since a command's peak memory starts at that of its parent."""
    done = subprocess.run(
        [sys.executable, __file__, *map(str, command)], cwd=cwd, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return Measured(*json.loads(done.stdout))


def _measure_here(command: list[str]) -> Measured:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        sys.exit(done.stdout)
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measured(seconds, peak_mb, done.stdout, usage.ru_utime + usage.ru_stime)


def checked_out(commit: str, folder: Path) -> Path:
    """That commit's files, compiled like ours."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder, ROOT / "src"], check=True)
    return folder


def judge(what: str, value: float, limit: float, unit: str = "") -> bool:
    met = value <= limit
    print(
        f"{what}: {value:.2f}{unit} (target: at most {limit:g}{unit}) {'ok' if met else 'MISSED'}"
    )
    return met


if __name__ == "__main__":
    print(json.dumps(_measure_here(sys.argv[1:])))
