"""One simulated day as an NWB file, laid out as a lab's would be; and its tables and series."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pynwb import NWBHDF5IO, NWBFile
from pynwb.behavior import Position
from pynwb.core import VectorData, VectorIndex
from pynwb.misc import Units

from driftline.bundle import Array
from driftline.recordings.formats.nwb.standard import SIMULATED
from driftline.sources.simulator import DAY_ZERO, Simulation, model


def write_day(out: Path, *, simulation: Simulation, day: int) -> None:
    task, trains = model.simulate(simulation, day)
    nwb = day_file(f"seed-{simulation.seed}-day-{day}", day, task, trains)
    position = Position()
    position.create_spatial_series(
        name="cursor_pos",
        data=task.position,
        reference_frame="screen centre",
        unit="cm",
        rate=1 / model.STEP_S,
    )
    nwb.create_processing_module("behavior", "Simulated movement").add(position)
    add_trials(nwb, task.trials)
    save(nwb, out)


def day_file(identifier: str, day: int, task: model.Reaches, trains: list[Array]) -> NWBFile:
    nwb = new_file(identifier, DAY_ZERO + timedelta(days=day))
    add_array(nwb, task, trains)
    return nwb


def add_array(nwb: NWBFile, task: model.Reaches, trains: list[Array]) -> None:
    """With one unit on each electrode, observed throughout."""
    add_electrodes(nwb, "array", "M1", len(trains))
    add_units(nwb, trains, electrodes=range(len(trains)), observed=(0.0, task.seconds))


def new_file(identifier: str, start: datetime, description: str = "Simulated reaching") -> NWBFile:
    return NWBFile(description, f"simulated-{identifier}", start, keywords=[SIMULATED])


def add_electrodes(nwb: NWBFile, name: str, location: str, count: int) -> None:
    group = nwb.create_electrode_group(name, "Simulated", location, nwb.create_device(name=name))
    for _ in range(count):
        nwb.add_electrode(group=group, location=location)


def add_units(
    nwb: NWBFile,
    trains: list[Array],
    *,
    electrodes: Sequence[int] = (),
    observed: tuple[float, float] | None = None,
) -> None:
    """Made of whole columns: `add_unit` checks each spike in Python, which takes minutes."""
    rows = np.arange(len(trains))
    times = VectorData(name="spike_times", description="Seconds", data=np.concatenate(trains))
    ragged = [(times, np.cumsum([len(train) for train in trains]))]
    if observed:
        data = np.tile(observed, (len(rows), 1))
        intervals = VectorData(name="obs_intervals", description="Seconds", data=data)
        ragged.append((intervals, rows + 1))
    if len(electrodes):
        ragged.append((nwb.create_electrode_table_region([*electrodes], "One each"), rows + 1))
    columns = []
    for column, stops in ragged:
        columns += [column, VectorIndex(name=f"{column.name}_index", data=stops, target=column)]
    nwb.units = Units(name="units", description="Simulated units", id=rows, columns=columns)


def add_trials(nwb: NWBFile, columns: Mapping[str, Any]) -> None:
    for start, stop in zip(columns["start_time"], columns["stop_time"], strict=True):
        nwb.add_trial(start_time=start, stop_time=stop)
    for name, column in columns.items():
        if name not in ("start_time", "stop_time"):
            nwb.add_trial_column(name, "Simulated", data=column)


def save(nwb: NWBFile, out: Path) -> None:
    with h5py.File(out, "w") as file, NWBHDF5IO(file=file, mode="w") as io:
        io.write(nwb)
