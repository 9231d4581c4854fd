"""Two days of one experiment, and the many ways in which a lab might save them."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from pynwb.ecephys import ElectricalSeries
from pynwb.file import Subject

from driftline.sources.simulator import Simulation, model
from driftline.sources.simulator.nwb import add_trials, add_units
from support import build, quick, r2_of, write_study

CHANNELS, SILENT = 12, 4


@dataclass(frozen=True)
class Day:
    """By default, saved as 50 ms counts and 100 Hz behaviour, each with a `rate`."""

    start: datetime
    trains: list
    position: np.ndarray
    trials: dict
    electrodes: list = field(default_factory=lambda: list(range(1, CHANNELS + 1)))
    arrays: list | None = None  # one for each of those
    labels: bool = False  # The electrodes' ids are row numbers, and a column names them.
    step: float | None = 0.05  # None for spike times
    subject: str | None = None
    observed: list | dict | None = None  # every unit's intervals, or by row those that differ
    names: tuple = ("counts", "cursor_pos")
    signal: object = dict  # Each of these changes the arguments of a series.
    behaviour: object = dict

    def counts(self):
        edges = np.arange(round(len(self.position) * 0.01 / self.step) + 1) * self.step
        return np.column_stack([np.histogram(train, edges)[0] for train in self.trains])


@cache
def days():
    made = []
    for day in (0, 3):
        task, trains = model.simulate(Simulation(units=CHANNELS, trials=16), day)
        seconds = int(task.seconds)
        trains = [train[train < seconds] for train in trains]
        trains[SILENT] = np.zeros(0)
        trials = task.trials | {"result": ["RRRF"[trial % 4] for trial in range(16)]}
        start = datetime(2020, 1, 1, 9, tzinfo=UTC) + timedelta(day)
        made.append(Day(start, trains, task.position[: 100 * seconds], trials))
    return made


def save(day, path):
    nwb = NWBFile("made for a test", path.stem, day.start)
    if day.subject:
        nwb.subject = Subject(subject_id=day.subject)
    device, arrays = nwb.create_device(name="array"), day.arrays or ["array"] * len(day.electrodes)
    groups = {name: nwb.create_electrode_group(name, "", "M1", device) for name in {*arrays}}
    places = list(zip(arrays, day.electrodes, strict=True))
    distinct = list(dict.fromkeys(places))
    for row, (array, electrode) in enumerate(distinct):
        number = row if day.labels else electrode
        nwb.add_electrode(id=number, group=groups[array], location="M1", enforce_unique_id=False)
    if day.labels:
        nwb.add_electrode_column("label", "", data=[f"elec{each}" for _, each in distinct])
    rows = [distinct.index(each) for each in places]
    if day.step:
        region = nwb.create_electrode_table_region(rows, "")
        arguments = day.signal({"data": day.counts(), "rate": 1 / day.step})
        nwb.add_acquisition(ElectricalSeries(name=day.names[0], electrodes=region, **arguments))
    elif day.observed:
        for row, train in zip(rows, day.trains, strict=True):
            seen = day.observed
            if isinstance(seen, dict):
                seen = seen.get(row, [[0.0, len(day.position) / 100]])
            nwb.add_unit(spike_times=train, electrodes=[row], obs_intervals=seen)
    else:
        add_units(nwb, day.trains, electrodes=rows)
    arguments = day.behaviour({"data": day.position, "rate": 100.0})
    nwb.create_processing_module("behavior", "").add(
        TimeSeries(name=day.names[1], unit="cm", **arguments)
    )
    if day.trials:
        add_trials(nwb, day.trials)
    path.parent.mkdir(parents=True, exist_ok=True)
    with NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    return path


def stamped(series, change=lambda times, data: (times, data)):
    """With `timestamps` in place of `rate`."""
    times, data = change(np.arange(len(series["data"])) / series["rate"], series["data"])
    return {"timestamps": times, "data": data}


def saved(path, **changes):
    return save(replace(days()[0], **changes), path)


def scores(folder, change=lambda day: {}, data=None, protocol=None):
    for name, day in zip("ab", days(), strict=True):
        save(replace(day, **change(day)), folder / f"data/{name}.nwb")
    methods = [{"wiener": {"access": ["unlabelled", "zero-shot"]}}, quick("renorm", epochs=2)]
    data = {"trials": {"result": "R"}, "targets": {"v": {"derivative_of": "cursor_pos"}}} | (
        data or {}
    )
    protocol = {"window": {"from": "go_cue_time"}} | (protocol or {})
    return r2_of(build(write_study(folder, data=data, protocol=protocol, methods=methods, seeds=1)))
