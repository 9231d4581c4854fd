"""The recordings of one day's files become one."""

from pathlib import Path

from zarr.storage import LocalStore

from driftline.recordings.joining import join_recordings
from driftline.recordings.recording import open_recording


def join(out: Path, *, names: list[str], recordings: list[Path]) -> None:
    opened = zip(names, map(open_recording, recordings), strict=True)
    join_recordings(dict(opened), LocalStore(out))
