"""Finding things in an NWB file, wherever the standard allows them."""

import re
from functools import partial
from typing import Any, NamedTuple

import h5py
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.recordings.contents import FASTEST_HZ, Contents, Series, Spikes
from driftline.recordings.formats.nwb.electrodes import Electrodes, read_electrodes
from driftline.recordings.formats.nwb.tables import (
    as_text,
    columns_of,
    rows_of,
    stored_here,
    text_at,
)
from driftline.recordings.timestamps import even_times

SIMULATED = "simulated"  # the keyword that marks a file
HOLD_DATA = ("acquisition", "processing", "analysis", "intervals", "stimulus", "scratch")
FEWEST_UNMARKED = 8  # columns, for a series to pass as the signal when nothing else can
WIDEST = 4  # times as many columns as samples; a series beyond that lies on its side
SHORTEST_S = 1.0
FEW_IRREGULAR = 0.1  # of the units

Groups = dict[str, h5py.Group]  # by path


class Found(NamedTuple):
    series: Groups
    units: Groups
    intervals: Groups


class Transposed:
    """A (channel, time) dataset as (time, channel), still on disk."""

    def __init__(self, data: h5py.Dataset) -> None:
        self._data, self.shape, self.size, self.ndim = data, data.shape[::-1], data.size, 2

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Array:
        return self._data[:, rows].T


def read_contents(file: h5py.File) -> Contents:
    found, electrodes = _find(file), read_electrodes(file)
    binned = {path: group for path, group in found.series.items() if _could_be_binned(group)}
    marked = [
        path
        for path, group in binned.items()
        if "electrodes" in group or path.startswith("processing/ecephys/")
    ]
    wide = [
        path
        for path, group in binned.items()
        if min(getattr(group.get("data"), "shape", [0])) >= FEWEST_UNMARKED
        and not re.search("behav|emg|kin|^stimulus/", path.lower())
    ]
    return Contents(
        session=f"{text_at(file, 'identifier')} {text_at(file, 'session_start_time')}",
        description=text_at(file, "session_description"),
        signals=[*found.units, *marked] or wide,
        series={p: partial(_series, file, each, electrodes) for p, each in found.series.items()},
        spikes={p: partial(_spikes, file, each, electrodes) for p, each in found.units.items()},
        trials=_trials(file, found.intervals),
        invalid=_invalid(file, found.intervals),
        numbering=electrodes.numbering,
        start=text_at(file, "session_start_time"),
        simulated=SIMULATED in map(as_text, np.ravel(file.get("general/keywords", ""))),
    )


def _find(file: h5py.File) -> Found:
    """By what each group holds, so that an extension's types are found too."""
    found = Found({}, {}, {})

    def visit(_: str, node: h5py.HLObject) -> None:
        if not isinstance(node, h5py.Group):
            return
        if "data" in node and ("timestamps" in node or "starting_time" in node):
            found.series[node.name[1:]] = node
        elif "spike_times" in node:
            found.units[node.name[1:]] = node
        elif "start_time" in node and "stop_time" in node and "colnames" in node.attrs:
            found.intervals[node.name[1:]] = node

    for path in ("units", "intervals/trials", "intervals/invalid_times"):  # These may be links.
        if path in file:
            visit(path, stored_here(file, file[path]) if path == "units" else file[path])
    for top in HOLD_DATA:
        if top in file:
            file[top].visititems(visit)
    return found


def _trials(file: h5py.File, intervals: Groups) -> dict[str, Array]:
    if "intervals/trials" in file:
        return columns_of(file, file["intervals/trials"])
    paths = [path for path in intervals if "trial" in path.rpartition("/")[2].lower()]
    paths = [path for path in paths if path.lower().endswith("/trials")] or paths
    return columns_of(file, intervals[paths[0]]) if len(paths) == 1 else {}


def _invalid(file: h5py.File, intervals: Groups) -> Array:
    rows = [np.empty((0, 2))]
    for path in intervals:
        if path.lower().endswith("/invalid_times"):
            table = columns_of(file, intervals[path])
            rows.append(np.column_stack([table["start_time"], table["stop_time"]]))
    return _open_ended(np.vstack(rows))


def _open_ended(intervals: Array) -> Array:
    """An interval with no end lasts to the end."""
    return np.where(np.isnan(intervals), [-np.inf, np.inf], intervals)


def _could_be_binned(series: h5py.Group) -> bool:
    kinds = {as_text(node.attrs.get("neurodata_type")) for node in (series, series.parent)}
    return (
        kinds.isdisjoint({"LFP", "SpikeEventSeries"})
        and getattr(series.get("data"), "ndim", 2) == 2  # A broken link is refused when it is read.
        and _rate(series) <= FASTEST_HZ
    )


def _rate(series: h5py.Group) -> float:
    if "timestamps" not in series:
        return float(series["starting_time"].attrs["rate"])
    steps = np.diff(series.get("timestamps", np.zeros(0))[:1000])
    return float(1 / np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def _series(file: h5py.File, group: h5py.Group, electrodes: Electrodes) -> Series:
    stored = stored_here(file, group)["data"]
    if stored.dtype.kind not in "biuf" or not stored.size or not stored.ndim:
        raise InputError(f"{group.name} holds no numbers. Name another series.")
    data: Any = Transposed(stored) if _has_time_last(group, len(electrodes.names)) else stored

    def times() -> Array:
        if "timestamps" not in group:
            return even_times(float(group["starting_time"][()]), _rate(group), len(data))
        if len(group["timestamps"]) != len(data):
            raise InputError(
                f"{group.name} has {len(group['timestamps'])} timestamps for {len(data)} samples. "
                "Save it with one for each."
            )
        return group["timestamps"][()].astype(np.float64)

    rows = group["electrodes"][()] if "electrodes" in group else []
    return Series(
        data=data,
        times=times,
        rate=_rate(group),
        unit=as_text(stored.attrs.get("unit", "")),
        gain=stored.attrs.get("conversion", 1.0) * np.asarray(group.get("channel_conversion", 1.0)),
        offset=stored.attrs.get("offset", 0.0),
        electrodes=electrodes.at(rows) if len(rows) == np.prod(data.shape[1:]) else None,
    )


def _has_time_last(series: h5py.Group, electrodes_in_file: int) -> bool:
    """The standard puts time first, but the timestamps or the electrodes may say otherwise."""
    if series["data"].ndim != 2:
        return False
    rows, columns = series["data"].shape
    if "timestamps" in series:
        return rows != len(series["timestamps"]) == columns
    if "electrodes" in series and len(series["electrodes"]) in (rows, columns):
        return len(series["electrodes"]) != columns
    if columns <= WIDEST * rows or columns == electrodes_in_file:
        return False
    if rows == electrodes_in_file or rows < SHORTEST_S * _rate(series):
        return True
    raise InputError(
        f"{series.name} has {rows} samples of {columns:,} columns, and nothing says that these "
        "are not swapped. Save it with time as the first axis, or with timestamps."
    )


def _electrode_of_each(rows: list[Array], electrodes: Electrodes) -> list[str] | None:
    """A few units may name several, of which the first counts, or none."""
    if not rows or np.mean([len(each) != 1 for each in rows]) > FEW_IRREGULAR:
        return None
    return [
        electrodes.at(each[:1])[0] if len(each) else f"unknown, of unit {unit}"
        for unit, each in enumerate(rows)
    ]


def _spikes(file: h5py.File, units: h5py.Group, electrodes: Electrodes) -> Spikes:
    times, places = stored_here(file, units)["spike_times"], rows_of(units, "spike_times")
    rows = [units["electrodes"][each] for each in rows_of(units, "electrodes")]
    intervals = units["obs_intervals"][()] if "obs_intervals" in units else np.empty((0, 2))
    return Spikes(
        units=len(places),
        train=lambda unit: times[places[unit]],
        electrodes=_electrode_of_each(rows, electrodes),
        observed=[
            _open_ended(intervals[each].reshape(-1, 2)) for each in rows_of(units, "obs_intervals")
        ],
    )
