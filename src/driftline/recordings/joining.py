"""Several files of one day become one recording, with an invalid bin between each two."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise

import numpy as np
import xarray as xr
from zarr.abc.store import Store

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.names import folded, naturally
from driftline.recordings.agreement import check_together
from driftline.recordings.behaviour import Behaviour
from driftline.recordings.clock import Clock
from driftline.recordings.contents import Faults
from driftline.recordings.losses import UNUSED
from driftline.recordings.overview import overview
from driftline.recordings.recording import (
    behaviour_of,
    clock_of,
    create_signal,
    make_recording,
    save_recording,
    trials_of,
)

APART = "Set data.group to file, or add one to data.exclude."


def join_recordings(by_name: Mapping[str, xr.Dataset], store: Store) -> None:
    _check_alike(by_name)
    files = _in_order([*by_name.values()])
    first = files[0]
    channels = sorted({str(c) for file in files for c in file.channel.to_numpy()}, key=naturally)
    starts = np.cumsum([0, *(file.sizes["time"] + 1 for file in files)]).tolist()
    clock = Clock(clock_of(first).start, first.attrs["bin_s"], starts.pop() - 1)
    clock.check_size(len(channels))
    dtype = np.result_type(*(file.signal.dtype for file in files))
    signal = create_signal(store, (clock.bins, len(channels)), dtype, first.signal.attrs["unit"])
    for start, file in zip(starts, files, strict=True):
        values = file.signal.compute().reindex(channel=channels, fill_value=0).to_numpy()
        signal[start : start + len(values)] = values

    behaviour = {}
    for name in dict.fromkeys(first.series.to_numpy()):
        values, reaches, units = zip(*(behaviour_of(file, name) for file in files), strict=True)
        behaviour[str(name)] = Behaviour(_end_to_end(values, np.nan), max(reaches), units[0])
    joined = make_recording(
        clock=clock,
        channels=channels,
        valid=_end_to_end([file.valid.to_numpy() for file in files], False),
        scored=_end_to_end([file.scored.to_numpy() for file in files], False),
        behaviour=behaviour,
        trials=_shared_columns([trials_of(file) for file in files if file.sizes["trial"]]),
    )
    counts = [file.sizes["trial"] for file in files]
    joined["file_of_trial"] = "trial", np.repeat(range(len(files)), counts)
    faults = sum((Faults(file.attrs["faults"]) for file in files), Faults())
    for file in files:
        if joined.sizes["trial"] and not file.sizes["trial"]:
            faults[UNUSED] += file.sizes["time"]
    joined.attrs = first.attrs | {
        "files": [
            [start, start + file.sizes["time"], clock_of(file).start]
            for start, file in zip(starts, files, strict=True)
        ],
        "numbering": {k: v for file in files for k, v in file.attrs["numbering"].items()},
        "simulated": any(file.attrs["simulated"] for file in files),
        "faults": dict(faults),
    }
    save_recording(joined, store)


def _in_order(files: Sequence[xr.Dataset]) -> Sequence[xr.Dataset]:
    """Stretches of one session that follow each other on its clock go by that, and not by name."""
    by_clock = sorted(files, key=lambda file: float(file.time[0]))
    follow = all(one.time[-1] <= other.time[0] for one, other in pairwise(by_clock))
    return by_clock if follow and len({file.attrs["start"] for file in files}) == 1 else files


def _check_alike(files: Mapping[str, xr.Dataset]) -> None:
    for one, other in combinations(files.values(), 2):
        if not {*one.channel.to_numpy()} & {*other.channel.to_numpy()}:
            raise InputError(
                "they are one day, but nothing says how their channels correspond. "
                f"Set data.match to position or electrode. Or: {APART}"
            )
        if not math.isclose(one.attrs["bin_s"], other.attrs["bin_s"], rel_tol=1e-4):
            raise InputError(f"they are one day, but their bins differ in width. {APART}")
        units = [[*map(folded, [f.signal.attrs["unit"], *f.unit.to_numpy()])] for f in (one, other)]
        if units[0] != units[1]:
            raise InputError(f"they are one day, but their series differ in unit or size. {APART}")
    overviews = {name: overview(file) for name, file in files.items()}
    if any(file.sizes["trial"] for file in files.values()):
        for each in overviews.values():  # One without trials may be of rest, with no movement.
            each.info["behaviour"] = each.info["behaviour"] if each.info["trials"] else {}
    check_together(overviews)


def _end_to_end(arrays: Sequence[Array], between: float) -> Array:
    gap = np.full((1, *arrays[0].shape[1:]), between, dtype=arrays[0].dtype)
    return np.concatenate([each for array in arrays for each in (gap, array)][1:])


def _shared_columns(tables: list[dict[str, Array]]) -> dict[str, Array]:
    """The columns that every table has, as text in all of them or in none."""
    columns = {}
    for name in tables[0] if tables else ():
        arrays = [table[name] for table in tables if name in table]
        if len(arrays) == len(tables) and len({each.dtype.kind in "biuf" for each in arrays}) == 1:
            columns[name] = np.concatenate(arrays)
    return columns
