"""Running a command under a stopwatch."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

DRIFTLINE = [sys.executable, "-m", "driftline.cli"]


class Measured(NamedTuple):
    wall_seconds: float
    peak_mb: float  # of the largest process that the command started
    output: str
    cpu_seconds: float  # of them all


def measure(*command: object, cwd: object = None) -> Measured:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        if status:
            sys.exit(output.read())
        bytes_in_unit = 1 if sys.platform == "darwin" else 1024
        peak_mb, cpu_seconds = (
            usage.ru_maxrss * bytes_in_unit / 1e6,
            usage.ru_utime + usage.ru_stime,
        )
        return Measured(seconds, peak_mb, output.read(), cpu_seconds)


def judge(what: str, value: float, limit: float, unit: str = "") -> bool:
    met = value <= limit
    print(
        f"{what}: {value:.2f}{unit} (target: at most {limit:g}{unit}) {'ok' if met else 'MISSED'}"
    )
    return met
