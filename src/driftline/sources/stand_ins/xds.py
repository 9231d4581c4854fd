"""A day of Ma et al. 2023, in MATLAB's version 7.3 or, on odd dates, version 5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy.io import savemat

from driftline.bundle import Array
from driftline.sources.simulator import model
from driftline.sources.stand_ins import date_in, seed_of, simulate_file

BIN_S = 0.001
MUSCLES = ["EMG_FCU", "EMG_ECRb", "EMG_FCR", "EMG_ECU"]


def write(out: Path, *, pattern: str, part: int) -> None:
    save = save_version_5 if date_in(pattern).day % 2 else save_version_73
    save(out, xds_fields(pattern))


def xds_fields(pattern: str) -> dict[str, Any]:
    """In MATLAB's shapes. A list is a cell array."""
    task, trains = simulate_file(pattern, 0, units=24)
    # Silent electrodes are left out, and the rest are in no order.
    kept = np.random.default_rng(seed_of(pattern)).permutation(len(trains))[:-2]
    times = np.arange(len(task.position) * 10) * BIN_S
    position = np.column_stack([np.interp(times, times[::10], axis) for axis in task.position.T])
    velocity = np.gradient(position, BIN_S, axis=0)
    cursor = "kin" if pattern.startswith("Mihili") else "curs"
    go, degrees = task.trials["go_cue_time"].copy(), np.degrees(task.trials["target_dir"])
    go[3] = degrees[3] = np.nan
    movement = {"p": position, "v": velocity, "a": np.gradient(velocity, BIN_S, axis=0)}
    muscles = np.maximum(np.hstack([position, -position]), 0) / model.REACH_CM
    none = np.zeros((0, 0))
    has_cursor = not pattern.startswith(("Jango", "Greyson"))
    has_muscles = not pattern.startswith(("Chewie", "Mihili"))
    edges = np.append(times, times[-1] + BIN_S)
    return {
        "bin_width": np.array([[BIN_S]]),
        "has_kin": np.zeros((1, 1)),  # wrong, as in some real files
        "time_frame": times[:, None],
        "unit_names": [f"elec{unit + 77}" for unit in kept],
        "spikes": [trains[unit][:, None] for unit in kept],
        "spike_counts": np.column_stack(
            [np.histogram(trains[unit], edges)[0] for unit in kept]
        ).astype(np.uint8),
        # As in MATLAB, what a monkey lacks is empty.
        **{f"{cursor}_{name}": each if has_cursor else none for name, each in movement.items()},
        "force": position if has_muscles else none,
        "EMG": muscles if has_muscles else none,
        "EMG_names": MUSCLES,
        "trial_start_time": task.trials["start_time"][:, None],
        "trial_end_time": task.trials["stop_time"][:, None],
        "trial_gocue_time": go[:, None] + 0.2 * np.arange(4 if cursor == "kin" else 1),
        "trial_target_dir": degrees[:, None],
        "trial_result": np.array([["RRRRRRAF"[trial % 8]] for trial in range(len(go))]),
    }


def save_version_5(out: Path, fields: dict[str, Any]) -> None:
    def cells(items: list[Any]) -> Array:
        row = np.empty((1, len(items)), dtype=object)
        for index, item in enumerate(items):
            row[0, index] = item
        return row

    struct = {
        name: cells(each) if isinstance(each, list) else each for name, each in fields.items()
    }
    savemat(out, {"xds": struct}, appendmat=False, do_compression=True)


def save_version_73(out: Path, fields: dict[str, Any]) -> None:
    """HDF5 behind a header, with axes reversed, text as numbers and cells as references."""

    def store(path: str, value: Any) -> Any:
        if isinstance(value, list):
            items = [store(f"#refs#/{path}/{index}", item).ref for index, item in enumerate(value)]
            value = np.array([items], dtype=h5py.ref_dtype)
        elif isinstance(value, str):
            value = np.array([[*value]])
        if value.dtype.kind == "U":
            value = value.view(np.uint32).astype(np.uint16)
        if value.size:
            return file.create_dataset(path, data=value.T)
        empty = file.create_dataset(path, data=np.array(value.shape, dtype=np.uint64))
        empty.attrs["MATLAB_empty"] = 1
        return empty

    with h5py.File(out, "w", userblock_size=512) as file:
        for name, value in fields.items():
            store(f"xds/{name}", value)
    with out.open("r+b") as raw:
        raw.write(b"MATLAB 7.3 MAT-file, simulated".ljust(124) + b"\x00\x02IM")
