"""Decoded values as CSV or NWB."""

import re
import uuid
from datetime import datetime
from pathlib import Path

import h5py
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.rig.days import Day
from driftline.rig.file import DecoderFile
from driftline.spreadsheet import to_csv
from driftline.store.files import written_whole

TIME, DESCRIPTION = "bin_start_s", "Decoded by Driftline"
HOLD_DATA = ("acquisition", "analysis", "intervals", "processing", "scratch", "units")


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".nwb"):
        raise InputError(f"{path}: the output's name must end in .csv or .nwb.")


def is_decoded(path: Path) -> bool:
    """And with nothing added since, as far as its layout shows."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            held = [f"{group}/{name}" for group in HOLD_DATA for name in file.get(group, ())]
            return held == ["processing/decoded"]
    with path.open("rb") as file:
        return bool(re.fullmatch(rf'{TIME}(,"?[^,]*_[0-9]+"?)+\n'.encode(), file.readline(1 << 20)))


def write_decoded(
    path: Path, file: DecoderFile, values: Array, day: Day, session_start: datetime
) -> None:
    """Times are on the recording's own clock."""
    start_s, bin_s = day.start_s, day.part.bin_s

    def as_csv(draft: Path) -> None:
        times = start_s + bin_s * np.arange(len(values))
        formats = ["%.6f", *["%.7g"] * values.shape[1]]
        with draft.open("wb") as out:
            out.write(to_csv([TIME, *file.output_names], []))
            np.savetxt(out, np.column_stack([times, values]), formats, ",")

    def as_nwb(draft: Path) -> None:
        from pynwb import NWBHDF5IO, NWBFile, TimeSeries  # It takes a second to import.

        nwb = NWBFile(DESCRIPTION, str(uuid.uuid4()), session_start)
        module = nwb.create_processing_module("decoded", f"{DESCRIPTION}'s {file.method}")
        edges = np.cumsum([each["outputs"] for each in file.targets])[:-1]
        for target, own in zip(file.targets, np.split(values, edges, axis=1), strict=True):
            about = "Each value is known when its bin ends. It is NaN where nothing was recorded."
            name, unit = target["name"].replace(":", "_"), target["unit"]
            timing = {"starting_time": start_s, "rate": 1 / bin_s}
            module.add(TimeSeries(name=name, data=own, unit=unit, description=about, **timing))
        with NWBHDF5IO(draft, "w") as io:
            io.write(nwb)

    with written_whole(path) as draft:
        (as_csv if path.suffix.lower() == ".csv" else as_nwb)(draft)
