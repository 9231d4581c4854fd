"""A file becomes a stored recording."""

import pkgutil
from pathlib import Path

from zarr.storage import LocalStore

from driftline.recordings.reader import read_recording
from driftline.recordings.settings import Reading


def read(out: Path, *, file: Path, opener: str, reading: Reading) -> None:
    with pkgutil.resolve_name(opener)(file) as contents:
        read_recording(contents, reading, LocalStore(out))
