"""Ends a run's processes on this machine when the process that drives it dies, even by `kill -9`.

The driver holds a lock on a file whose name is new for each run, and passes its path on in the
environment. The others wait for that lock, and get it only when the driver is gone.
"""

import fcntl
import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from driftline.store.files import lock

VARIABLE = "DRIFTLINE_RUN"


@contextmanager
def held(work: Path) -> Iterator[dict[str, str]]:
    """Holds the run's lock, and yields the environment that lets its processes `follow` it."""
    for earlier in work.glob("run-*"):
        earlier.unlink()
    with lock(path := work / f"run-{uuid.uuid4().hex}"):
        yield {VARIABLE: str(path)}


def follow() -> None:
    """Exits this process as soon as the driving process releases its lock."""

    def wait() -> None:
        with suppress(FileNotFoundError), Path(os.environ[VARIABLE]).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def end_if_replaced() -> None:
    """For a job on a compute node, where locks may not work: it must not write into a later run."""
    if not Path(os.environ[VARIABLE]).exists():
        os._exit(1)
