"""The one recording type, and its stored form.

    signal(time, channel)      raw bins, with a `unit`; meaningless where not valid
    valid(time)                whether the whole bin was observed
    scored(time)               false where the data set itself leaves a bin out of its scores
    behaviour(time, output)    the series behind the targets, each with `series`, `unit` and `reach`
    trial_<column>(trial)      the trial table, with times on the clock of the trial's own file
    file_of_trial(trial)       an index into `files`

Attributes: `bin_s`; `files`, with each one's first bin, stop bin and start time; `faults`; and what
the reader found of the signal, its channels and the session.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.abc.store import Store
from zarr.storage import LocalStore

from driftline.bundle import Array
from driftline.recordings.behaviour import Behaviour
from driftline.recordings.clock import BINS_IN_A_CHUNK, CHANNELS_IN_A_CHUNK, Clock

TRIAL = "trial_"


def make_recording(
    *,
    clock: Clock,
    channels: list[str],
    valid: Array,
    scored: Array,
    behaviour: Mapping[str, Behaviour],
    trials: Mapping[str, Array],
) -> xr.Dataset:
    """All of a recording but its signal, which goes straight to the store."""
    recording = xr.Dataset(
        {
            "valid": ("time", valid),
            "scored": ("time", scored),
            # A slash would start a new group in zarr.
            **{TRIAL + name.replace("/", " "): ("trial", row) for name, row in trials.items()},
            "file_of_trial": ("trial", np.zeros(len(trials.get("start_time", ())), dtype=int)),
        },
        coords={
            "time": ("time", clock.times, {"unit": "s"}),
            "channel": np.array(channels, dtype=object),
        },
        attrs={"bin_s": clock.width, "files": [[0, clock.bins, clock.start]]},
    )
    return with_behaviour(recording, behaviour)


def with_behaviour(recording: xr.Dataset, behaviour: Mapping[str, Behaviour]) -> xr.Dataset:
    """In place of any that it has."""
    outputs = [(name, b.unit, b.reach) for name, b in behaviour.items() for _ in b.values.T]
    series, units, reach = np.array(outputs, dtype=object).reshape(-1, 3).T
    none = np.empty((recording.sizes["time"], 0), "f4")
    columns = [none, *(b.values for b in behaviour.values())]
    return (
        recording.drop_dims("output", errors="ignore")
        .assign(behaviour=(("time", "output"), np.concatenate(columns, axis=1)))
        .assign_coords(
            series=("output", series), unit=("output", units), reach=("output", reach.astype(int))
        )
    )


def clock_of(recording: xr.Dataset) -> Clock:
    return Clock(float(recording.time[0]), recording.attrs["bin_s"], recording.sizes["time"])


def trials_of(recording: xr.Dataset) -> dict[str, Array]:
    return {
        name.removeprefix(TRIAL): recording[name].to_numpy()
        for name in sorted(map(str, recording.data_vars))
        if name.startswith(TRIAL)
    }


def behaviour_of(recording: xr.Dataset, name: str) -> Behaviour:
    columns = recording.behaviour.isel(output=recording.series.to_numpy() == name)
    return Behaviour(columns.to_numpy(), int(columns.reach[0]), str(columns.unit.to_numpy()[0]))


def create_signal(store: Store, shape: tuple[int, int], dtype: np.dtype[Any], unit: str) -> Any:
    """An array in the store, to be filled before the rest of the recording is saved."""
    return zarr.open_group(store, zarr_format=3).create_array(
        "signal",
        shape=shape,
        dtype=dtype,
        chunks=(BINS_IN_A_CHUNK, CHANNELS_IN_A_CHUNK),
        dimension_names=("time", "channel"),
        attributes={"unit": unit},
    )


def save_recording(recording: xr.Dataset, store: Store) -> None:
    encoding = {
        name: {"chunks": (16 * BINS_IN_A_CHUNK, *(max(size, 1) for size in variable.shape[1:]))}
        for name, variable in recording.variables.items()
        if "time" in variable.dims
    }
    recording.to_zarr(store, mode="a", encoding=encoding, consolidated=False, zarr_format=3)


def open_recording(where: Path | Store) -> xr.Dataset:
    store = LocalStore(where, read_only=True) if isinstance(where, Path) else where
    return xr.open_zarr(store, consolidated=False, chunks=None)
