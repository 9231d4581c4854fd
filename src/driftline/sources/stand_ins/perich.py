"""A day of DANDI 000688."""

from pathlib import Path

import h5py
import numpy as np
from pynwb import TimeSeries
from pynwb.behavior import BehavioralTimeSeries, Position

from driftline.bundle import Array
from driftline.sources.simulator import model
from driftline.sources.simulator import nwb as parts
from driftline.sources.stand_ins import date_in, seed_of, simulate_file

HALF_SCALE = ("20160909", "20160923")  # the first and last such day
REPEATED_STAMPS = ("20160923", "20161011")


def write(out: Path, *, pattern: str, part: int) -> None:
    rng, day = np.random.default_rng(seed_of(pattern)), f"{date_in(pattern):%Y%m%d}"
    task, trains = simulate_file(pattern, part, units=int(rng.integers(18, 30)))
    is_half = "sub-C" in pattern and HALF_SCALE[0] <= day <= HALF_SCALE[1]
    description = "Simulated reaching." + " Warning: This session with Monkey" * is_half
    nwb = parts.new_file(day, date_in(pattern), description)
    parts.add_electrodes(nwb, "electrode_group_M1", "Primary Motor Cortex", 96)
    parts.add_electrodes(nwb, "electrode_group_PMd", "Dorsal Premotor Cortex", 96)
    nwb.add_electrode_column("label", "Simulated", data=[f"elec{n % 96 + 1}" for n in range(192)])
    parts.add_units(nwb, trains, electrodes=np.sort(rng.choice(192, len(trains))).tolist())

    first, stop = 13, len(task.position) - 50  # The cursor starts late, and the spikes outlast it.
    stamps = np.arange(first, stop) * model.STEP_S
    if day in REPEATED_STAMPS:
        stamps[5:-5:7] = stamps[4:-6:7]
    values = task.position * (0.53 if is_half else 1)
    module = nwb.create_processing_module("behavior", "Simulated")
    module.add(Position()).create_spatial_series(
        "cursor_pos", values[first:stop], "screen centre", unit="cm", timestamps=stamps
    )
    for container, name, unit in ("Velocity", "vel", "cm/s"), ("Acceleration", "acc", "cm/s^2"):
        values = np.gradient(values, model.STEP_S, axis=0)
        series = TimeSeries(
            name=f"cursor_{name}", data=values[first:stop], unit=unit, timestamps=stamps
        )
        module.add(BehavioralTimeSeries(series, name=container))
    parts.add_trials(nwb, _trials(task.trials, random_target="-RT-" in pattern))
    parts.save(nwb, out)
    with h5py.File(out, "r+") as file:  # Most of a real file; these take no room, as none is set.
        file["units"].create_dataset("waveforms", (len(file["units/spike_times"]), 48), "f8")


def _trials(task: dict[str, Array], random_target: bool) -> dict[str, Array | list[str]]:
    count, go = len(task["start_time"]), task["go_cue_time"].copy()
    direction = np.angle(np.exp(1j * task["target_dir"]))
    go[11] = direction[11] = np.nan  # a rewarded trial with nothing logged
    common: dict[str, Array | list[str]] = {
        "start_time": task["start_time"],
        "stop_time": task["stop_time"],
        "target_dir": direction,
        # The first eight, one of each direction, are all rewarded.
        "result": [*"R" * 8, *("AFIRRRRRR"[trial % 9] for trial in range(count - 8))],
    }
    if random_target:
        return common | {
            "go_cue_time_array": go[:, None] + 0.2 * np.arange(4),
            "target_id": np.tile(np.arange(4.0), (count, 1)),
            "num_targets": np.full(count, 4),
            "num_attempted": np.full(count, 4),
            "target_size": np.full(count, 2.0),
        }
    centres = model.REACH_CM * np.column_stack([np.cos(direction), np.sin(direction)])
    corners = np.tile(centres, 2) + np.array([-1, 1, 1, -1])
    return common | {
        "target_on_time": go - 0.2,
        "go_cue_time": go,
        "target_id": np.round((np.pi / 2 - direction) / (np.pi / 4)) % 8,
        "target_corners": np.roll(corners, 1, axis=0),  # one row late, as on eight real days
    }
