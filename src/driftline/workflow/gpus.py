"""This machine's GPUs, and their sharing among jobs. The planner itself never imports torch."""

import itertools
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import IO, Literal

from driftline.errors import InputError
from driftline.store.files import try_lock

# One job cannot keep a GPU busy with networks this small, and each takes some of its memory.
JOBS_ON_A_GPU = 4
ASK_TORCH = "import torch; print(torch.__version__, torch.cuda.device_count())"


def pick_device(asked: str) -> Literal["cpu", "cuda"]:
    # Asking torch takes seconds, so `auto` does it only where a driver is installed.
    if asked == "cpu" or (asked == "auto" and not shutil.which("nvidia-smi")):
        return "cpu"
    version, count = _ask_torch()
    if asked == "cuda" and not count:
        raise InputError(
            f"device: torch {version} finds no CUDA GPU here. Use `device: auto` or `cpu`, "
            "install a CUDA build of torch, or submit with --slurm."
        )
    return "cuda" if count else "cpu"


def visible() -> list[str]:
    """The GPUs that jobs may use, as CUDA_VISIBLE_DEVICES names them."""
    count, named = _ask_torch()[1], os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(index) for index in range(count)]


def claim(gpus: Sequence[str], folder: Path) -> IO[str]:
    """Leaves this process the next GPU in turn, for as long as the result stays open."""
    for turn in itertools.count():
        for gpu in gpus:
            if claimed := try_lock(folder / f"{platform.node()}-{gpu.replace('/', '-')}-{turn}"):
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                return claimed
    raise AssertionError("unreachable")


@cache
def _ask_torch() -> tuple[str, int]:
    asked = subprocess.run([sys.executable, "-P", "-c", ASK_TORCH], capture_output=True, text=True)
    if asked.returncode:
        raise InputError(f"torch does not start: {asked.stderr.strip().rpartition(os.linesep)[2]}")
    version, count = asked.stdout.split()[-2:]
    return version, int(count)
