"""FALCON's M1, M2 and H1, binned as its own loader bins them.

There is one bin for each sample of the behaviour. Those are not evenly spaced, so each bin gets a
place on an even grid, on which a gap in time leaves bins out.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import h5py
import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.part import spans_of
from driftline.recordings.contents import SPIKES, Contents, Series, Spikes

BIN_S = 0.02
BEHAVIOUR = {"m1": "preprocessed_emg", "m2": "finger_vel", "h1": "OpenLoopKinematicsVelocity"}


def task_of(file: h5py.File) -> str | None:
    if "acquisition/eval_mask" not in file or "units/spike_times" not in file:
        return None
    return next((task for task, name in BEHAVIOUR.items() if name in file["acquisition"]), None)


def as_benchmark(file: h5py.File, contents: Contents) -> Contents:
    task, acquisition = task_of(file), file["acquisition"]
    if task == "h1":
        kinematics = acquisition["OpenLoopKinematics"]
        period = kinematics["starting_time"].attrs["rate"]  # H1 keeps the period here.
        offset = kinematics["data"].attrs.get("offset", 0)
        stamps = offset + np.arange(len(kinematics["data"])) * period
    else:
        stamps = next(iter(acquisition[BEHAVIOUR[str(task)]].values()))["timestamps"][()]
    if not (np.diff(stamps) > 0).all():
        raise InputError(
            "its timestamps do not rise, so FALCON's bins are undefined. Fetch it again."
        )
    places = np.r_[0, np.rint(np.diff(stamps) / BIN_S).clip(1).cumsum()]
    times = np.r_[places, places[-1] + 1] * BIN_S  # each bin's start, then the last one's end

    if task == "h1":
        changes = np.flatnonzero(np.diff(acquisition["TrialNum/data"][()].ravel()) > 0) + 1
        trials = {"start_time": times[np.r_[0, changes]], "stop_time": times[np.r_[changes, -1]]}
    else:
        trials = {
            name: np.where(np.isfinite(column), times[np.searchsorted(stamps, column)], np.nan)
            if name.endswith("_time")
            else column
            for name, column in contents.trials.items()
        }
    series = {
        path: partial(_on_grid, load, times[:-1])
        for path, load in contents.series.items()
        if file[path]["data"].shape[:1] == stamps.shape
    }
    ends = stamps + BIN_S if task == "m2" else stamps
    series[SPIKES] = partial(_counts, contents.spikes[SPIKES], ends, times[:-1])
    unscored = spans_of(~acquisition["eval_mask/data"][()].ravel().astype(bool))
    return replace(
        contents,
        signals=[SPIKES],
        series=series,
        spikes={},
        trials=trials,
        unscored=times[unscored],
        match="position",
        is_benchmark=True,
    )


def _on_grid(load: Callable[[], Series], times: Array) -> Series:
    return replace(load(), times=lambda: times, rate=1 / BIN_S, gain=1.0, offset=0.0)


def _counts(load: Callable[[], Spikes], ends: Array, times: Array) -> Series:
    """A bin runs from the end of the one before it, but for no more than 20 ms."""
    spikes, steps = load(), np.diff(ends)
    after_gap = np.r_[True, (steps > BIN_S) & ~np.isclose(steps, BIN_S)]
    starts = np.where(after_gap, ends - BIN_S, np.roll(ends, 1))
    ends = np.r_[ends[:-1], np.nextafter(ends[-1], np.inf)]  # The last bin includes its end.
    counts = np.empty((spikes.units, len(ends)), dtype=np.uint16)
    for unit, row in enumerate(counts):
        train = np.sort(spikes.train(unit))
        row[:] = np.searchsorted(train, ends) - np.searchsorted(train, starts)
    return Series(
        data=counts.T,
        times=lambda: times,
        rate=1 / BIN_S,
        unit="spikes",
        electrodes=spikes.electrodes,
    )
