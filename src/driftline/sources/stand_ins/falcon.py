"""A file of FALCON's M1, M2 or H1."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Session:
    """What is simulated, before it takes the layout of one task."""

    task: model.Reaches
    trains: list[Array]
    velocity: Array  # (bin, 2)
    rng: np.random.Generator


def write(out: Path, *, pattern: str, part: int) -> None:
    write_task, units = next(each for subject, each in TASKS.items() if subject in pattern)
    trials = 10 if "held-out" in pattern else TRIALS
    task, trains = simulate_file(pattern, part, units=units, trials=trials)
    seed = seed_of(pattern, part)
    nwb = parts.new_file(str(seed), date_in(pattern) + timedelta(hours=11 + part))
    velocity = np.gradient(task.position, model.STEP_S, axis=0)[::2] / model.TYPICAL_SPEED
    write_task(nwb, Session(task, trains, velocity, np.random.default_rng(seed)))
    parts.save(nwb, out)


def _m1(nwb: NWBFile, session: Session) -> None:
    velocity, trials = session.velocity, session.task.trials
    kept = np.delete(np.arange(len(velocity)), slice(300, 340))  # a gap
    stamps = (kept + 1) * BIN_S
    emg = np.maximum(velocity[kept] @ _directions(16), 0)
    start, go, stop = (trials[name] for name in ("start_time", "go_cue_time", "stop_time"))
    number, place = np.arange(len(go)), np.degrees(trials["target_dir"])
    columns = {"gocue_time": go, "move_onset_time": go + 0.2, "contact_time": stop - 0.2}
    columns |= {"reward_time": stop, "number": number, "tgt_loc": place, "condition_id": number % 8}
    columns |= {
        "obj_id": 1 + number % 2,
        "tgt_obj": np.full(len(go), "Handle", object),
        "result": np.full(len(go), "R", object),
    }
    parts.add_trials(nwb, {"start_time": start, "stop_time": stop, **columns})
    _add_monkey(nwb, session, stamps)
    _add_columns(nwb, "preprocessed_emg", MUSCLES.split(), emg, stamps)


def _m2(nwb: NWBFile, session: Session) -> None:
    velocity, rng = session.velocity, session.rng
    stamps = np.arange(len(velocity)) * BIN_S + rng.choice([0, 0, 0.001, -0.002], len(velocity))
    edges = {name: session.task.trials[name] for name in ("start_time", "stop_time")}
    count = len(edges["start_time"])
    columns = {"tgt_loc": rng.random((count, 2)), "trial_num": np.arange(count)}
    parts.add_trials(nwb, edges | columns)
    _add_monkey(nwb, session, stamps)
    _add_columns(nwb, "finger_vel", ["index", "mrs"], velocity, stamps)
    _add_columns(nwb, "finger_pos", ["index", "mrs"], velocity.cumsum(axis=0), stamps)
    nwb.add_acquisition(
        TimeSeries(name="fullband", data=np.zeros((300, 96), np.int16), unit="volts", rate=30e3)
    )


def _add_monkey(nwb: NWBFile, session: Session, stamps: Array) -> None:
    parts.add_array(nwb, session.task, session.trains)
    trials = session.task.trials
    trial = np.searchsorted(trials["start_time"], stamps, side="right") - 1
    scored = (stamps > trials["go_cue_time"][trial]) & (stamps < trials["stop_time"][trial])
    nwb.add_acquisition(TimeSeries(name="eval_mask", data=scored, unit="bool", timestamps=stamps))


def _add_columns(nwb: NWBFile, name: str, columns: list[str], values: Array, stamps: Array) -> None:
    """A container with a series for each column."""
    series = [
        TimeSeries(name=column, data=data, unit="a.u.", timestamps=stamps)
        for column, data in zip(columns, values.T, strict=True)
    ]
    nwb.add_acquisition(BehavioralTimeSeries(series, name=name))


def _h1(nwb: NWBFile, session: Session) -> None:
    # Its spikes start before zero, many lie on a bin's edge, and one channel is always silent.
    trains = [np.round(train - BIN_S, 3) for train in session.trains[:-1]]
    parts.add_units(nwb, [*trains, np.zeros(0)])
    velocity, starts = session.velocity @ _directions(7), session.task.trials["start_time"]
    times = np.arange(len(velocity)) * BIN_S
    series = {
        "OpenLoopKinematics": velocity.cumsum(axis=0),
        "OpenLoopKinematicsVelocity": velocity,
        "TrialNum": np.searchsorted(starts, times, side="right").astype(float),
        "eval_mask": times % 3.1 > 0.4,  # It does not line up with the trials.
    }
    for name, data in series.items():  # Each has its period as its rate.
        nwb.add_acquisition(TimeSeries(name=name, data=data, unit="a.u.", rate=BIN_S))


def _directions(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.array([np.cos(angles), np.sin(angles)])


TASKS = {"MonkeyL": (_m1, 64), "MonkeyN": (_m2, 96), "HumanPitt": (_h1, 176)}
