"""Writing files so that no reader sees half of one, and locks that die with their process."""

import fcntl
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft beside it, which takes its place unless writing fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with written_whole(path) as draft:
        draft.write_bytes(content)


def write_json(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value).encode())


def copy_files(folder: Path, to: Path) -> None:
    """Without the store's read-only permissions."""
    for file in filter(Path.is_file, folder.rglob("*")):
        (copy := to / file.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def read_json(path: Path) -> Any:
    """The value in a file, or None if it is missing or damaged: all of them can be made again."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def lock(path: Path, *, shared: bool = False) -> IO[str]:
    """Waits for a lock, which is held while the file stays open."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+")
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(path: Path) -> IO[str] | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
