"""The Miller lab's `xds` files, as in Ma et al. 2023."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.contents import SPIKES, Contents, Header, Series, Spikes
from driftline.recordings.formats.matlab import Struct, open_struct

# Each series with the fields that may hold it. The `has_*` flags can be wrong, so they are ignored.
SERIES = {
    "curs_p": ("curs_p", "kin_p"),
    "curs_v": ("curs_v", "kin_v"),
    "curs_a": ("curs_a", "kin_a"),
    "force": ("force",),
    "EMG": ("EMG",),
}
TRIAL_COLUMNS = {
    "start_time": "trial_start_time",
    "stop_time": "trial_end_time",
    "go_cue_time": "trial_gocue_time",
    "target_dir": "trial_target_dir",
}


def header(path: Path) -> Header:
    """From the name, since a file of version 5 can be read only whole."""
    if found := re.search(r"(.*?)_?((?:19|20)\d{6})", path.name):
        with suppress(ValueError):
            return Header(datetime.strptime(found[2], "%Y%m%d").replace(tzinfo=UTC), found[1])
    with open_struct(path, "xds"):  # If it is no xds file, that matters more.
        raise InputError("its name has no date. Name it as in Jango_20150730_001.mat.")


@contextmanager
def open_file(path: Path) -> Iterator[Contents]:
    with open_struct(path, "xds") as xds:
        times, width = xds.array("time_frame").ravel(), float(xds.array("bin_width").item())
        names = xds.texts("unit_names")
        spikes = Spikes(
            units=len(names),
            train=lambda unit: xds.cell("spikes", unit).ravel(),
            electrodes=names,
            observed=[np.array([[times[0], times[-1] + width]])] * len(names),
        )
        yield Contents(
            session=hashlib.sha256(spikes.train(0)[:8].tobytes()).hexdigest()[:12],
            signals=[SPIKES],
            spikes={SPIKES: lambda: spikes},
            series={
                name: partial(_series, xds, field, times, width)
                for name, fields in SERIES.items()
                for field in reversed(fields)
                if field in xds
            },
            trials=_trials(xds),
        )


def _series(xds: Struct, field: str, times: Array, width: float) -> Series:
    data = xds.array(field)
    if len(data) != len(times):
        raise InputError(f"{field} has {len(data)} samples for {len(times)} times. Name another.")
    names = xds.texts("EMG_names") if field == "EMG" and "EMG_names" in xds else []
    data = data[:, np.argsort(names)] if names else data
    return Series(data=data, times=lambda: times, rate=1 / width, column_names=sorted(names))


def _trials(xds: Struct) -> dict[str, Array]:
    """Under the names, and in the units, that the lab's NWB files use."""
    count = xds.array("trial_start_time").size if "trial_start_time" in xds else 0
    if count < 2:  # A missing field is a scalar 0.
        return {}
    columns = {
        name: xds.array(field).reshape(count, -1)[:, 0].astype(float)  # the first of several cues
        for name, field in TRIAL_COLUMNS.items()
        if field in xds and xds.array(field).size >= count
    }
    if "target_dir" in columns:
        columns["target_dir"] = np.radians(180 - (180 - columns["target_dir"]) % 360)
    if "trial_result" in xds and len(results := xds.text("trial_result")) == count:
        columns["result"] = np.array([*results], dtype=object)
    return columns
