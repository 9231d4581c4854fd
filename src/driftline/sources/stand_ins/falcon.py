"""A file of FALCON's M1, M2 or H1."""

from datetime import timedelta
from pathlib import Path

import numpy as np
from pynwb import NWBFile, TimeSeries
from pynwb.behavior import BehavioralTimeSeries

from driftline.bundle import Array
from driftline.sources.simulator import model
from driftline.sources.simulator import nwb as parts
from driftline.sources.stand_ins import TRIALS, date_in, seed_of, simulate_file

BIN_S = 0.02
MUSCLES = "APL BCPs DLTa DLTp ECRB ECU EDC FCR FCU FDI FDPr FDPu Hypoth PECmaj TCPlat Thenar"


def write(out: Path, *, pattern: str, part: int) -> None:
    write_task, units = next(each for subject, each in TASKS.items() if subject in pattern)
    task, trains = simulate_file(
        pattern, part, units=units, trials=10 if "held-out" in pattern else TRIALS
    )
    seed = seed_of(pattern, part)
    nwb = parts.new_file(str(seed), date_in(pattern) + timedelta(hours=11 + part))
    velocity = np.gradient(task.position, model.STEP_S, axis=0)[::2] / model.TYPICAL_SPEED
    write_task(nwb, task, trains, velocity, np.random.default_rng(seed))
    parts.save(nwb, out)


def _m1(
    nwb: NWBFile,
    task: model.Reaches,
    trains: list[Array],
    velocity: Array,
    rng: np.random.Generator,
) -> None:
    kept = np.delete(np.arange(len(velocity)), slice(300, 340))  # a gap
    stamps = (kept + 1) * BIN_S
    emg = np.maximum(velocity[kept] @ _directions(16), 0)
    start, go, stop = (task.trials[name] for name in ("start_time", "go_cue_time", "stop_time"))
    number, place = np.arange(len(go)), np.degrees(task.trials["target_dir"])
    columns = {"gocue_time": go, "move_onset_time": go + 0.2, "contact_time": stop - 0.2}
    columns |= {"reward_time": stop, "number": number, "tgt_loc": place, "condition_id": number % 8}
    columns |= {
        "obj_id": 1 + number % 2,
        "tgt_obj": np.full(len(go), "Handle", object),
        "result": np.full(len(go), "R", object),
    }
    parts.add_trials(nwb, {"start_time": start, "stop_time": stop, **columns})
    _add_monkey(
        nwb,
        task,
        trains,
        "preprocessed_emg",
        dict(zip(MUSCLES.split(), emg.T, strict=True)),
        stamps,
    )


def _m2(
    nwb: NWBFile,
    task: model.Reaches,
    trains: list[Array],
    velocity: Array,
    rng: np.random.Generator,
) -> None:
    stamps = np.arange(len(velocity)) * BIN_S + rng.choice([0, 0, 0.001, -0.002], len(velocity))
    edges = {name: task.trials[name] for name in ("start_time", "stop_time")}
    count = len(edges["start_time"])
    parts.add_trials(
        nwb, edges | {"tgt_loc": rng.random((count, 2)), "trial_num": np.arange(count)}
    )
    _add_monkey(
        nwb, task, trains, "finger_vel", {"index": velocity[:, 0], "mrs": velocity[:, 1]}, stamps
    )
    positions = [
        TimeSeries(name=name, data=column.cumsum(), unit="a.u.", timestamps=stamps)
        for name, column in zip(("index", "mrs"), velocity.T, strict=True)
    ]
    nwb.add_acquisition(BehavioralTimeSeries(positions, name="finger_pos"))
    nwb.add_acquisition(
        TimeSeries(name="fullband", data=np.zeros((300, 96), np.int16), unit="volts", rate=30e3)
    )


def _add_monkey(
    nwb: NWBFile,
    task: model.Reaches,
    trains: list[Array],
    name: str,
    columns: dict[str, Array],
    stamps: Array,
) -> None:
    parts.add_electrodes(nwb, "array", "M1", len(trains))
    parts.add_units(nwb, trains, electrodes=range(len(trains)), observed=(0.0, task.seconds))
    series = [
        TimeSeries(name=each, data=data, unit="a.u.", timestamps=stamps)
        for each, data in columns.items()
    ]
    nwb.add_acquisition(BehavioralTimeSeries(series, name=name))
    trial = np.searchsorted(task.trials["start_time"], stamps, side="right") - 1
    scored = (stamps > task.trials["go_cue_time"][trial]) & (
        stamps < task.trials["stop_time"][trial]
    )
    nwb.add_acquisition(TimeSeries(name="eval_mask", data=scored, unit="bool", timestamps=stamps))


def _h1(
    nwb: NWBFile,
    task: model.Reaches,
    trains: list[Array],
    velocity: Array,
    rng: np.random.Generator,
) -> None:
    # Its spikes start before zero, many lie on a bin's edge, and one channel is always silent.
    parts.add_units(nwb, [*(np.round(train - BIN_S, 3) for train in trains[:-1]), np.zeros(0)])
    times, velocity = np.arange(len(velocity)) * BIN_S, velocity @ _directions(7)
    series = {
        "OpenLoopKinematics": velocity.cumsum(axis=0),
        "OpenLoopKinematicsVelocity": velocity,
        "TrialNum": np.searchsorted(task.trials["start_time"], times, side="right").astype(float),
        "eval_mask": times % 3.1 > 0.4,  # It does not line up with the trials.
    }
    for name, data in series.items():  # Each has its period as its rate.
        nwb.add_acquisition(TimeSeries(name=name, data=data, unit="a.u.", rate=BIN_S))


def _directions(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.array([np.cos(angles), np.sin(angles)])


TASKS = {"MonkeyL": (_m1, 64), "MonkeyN": (_m2, 96), "HumanPitt": (_h1, 176)}
