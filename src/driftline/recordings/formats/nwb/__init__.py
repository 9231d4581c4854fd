"""NWB 2 files in HDF5.

They are read with h5py. It starts in a tenth of pynwb's time, loads nothing that is not asked for,
and does not depend on the version of the schema that a file was written with.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import h5py

from driftline.errors import InputError
from driftline.recordings.contents import Contents, Header
from driftline.recordings.formats.nwb import falcon, perich
from driftline.recordings.formats.nwb.standard import read_contents
from driftline.recordings.formats.nwb.tables import text_at
from driftline.recordings.formats.unreadable import read_as, unsupported


def header(path: Path) -> Header:
    with _open(path) as file:
        text = text_at(file, "session_start_time")
        try:
            start = datetime.fromisoformat(text)
        except ValueError:
            raise InputError(f"session_start_time is '{text}'. Write it in ISO 8601.") from None
        subject = text_at(file, "general/subject/subject_id").strip()
        # FALCON makes a subject of each split.
        subject = subject.partition("-held-")[0] if falcon.task_of(file) else subject
        return Header(start if start.tzinfo else start.replace(tzinfo=UTC), subject)


@contextmanager
def open_file(path: Path) -> Iterator[Contents]:
    with _open(path) as file:
        contents = read_contents(file)
        if falcon.task_of(file):
            contents = falcon.as_benchmark(file, contents)
        yield perich.at_full_scale(perich.with_target_onset(contents))


@contextmanager
def _open(path: Path) -> Iterator[h5py.File]:
    # A stored file has no suffix, and a damaged NWB file may not look like HDF5.
    if path.suffix.lower() not in ("", ".nwb") and path.is_file() and not h5py.is_hdf5(path):
        raise unsupported(f"the format {path.suffix}")
    with read_as("NWB", KeyError, RuntimeError), h5py.File(path, locking=False) as file:
        if "session_start_time" not in file or "nwb_version" in file:  # NWB 1 has that as data.
            raise unsupported("HDF5 that is not NWB 2")
        yield file
