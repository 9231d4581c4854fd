"""A recording in a few numbers. Every check between recordings works on these."""

import numpy as np
import xarray as xr

from driftline.bundle import Bundle
from driftline.dead_channels import ALIVE_HZ
from driftline.recordings import fingerprints
from driftline.recordings.clock import BINS_IN_A_CHUNK
from driftline.recordings.magnitude import OTHER_UNITS, bin_magnitudes
from driftline.recordings.outliers import is_movement, spread
from driftline.recordings.recording import behaviour_of


def overview(recording: xr.Dataset) -> Bundle:
    """Each channel's `level` over the valid bins: its rate in Hz, or else its root mean square.

    A channel is `alive` if it ever changes and, with spikes, fires at half a hertz or more.
    `magnitude` and `active` are those of the typical bin, as in `bin_magnitudes`. What passes for
    counts `is_hertz` if all are multiples of 1 / `bin_s`.
    """
    valid, unit = recording.valid.to_numpy(), recording.signal.attrs["unit"]
    total = np.zeros(recording.sizes["channel"])
    lowest, highest = total + np.inf, total - np.inf
    by_bin, moving = [], []
    marks, quantum, sketch = fingerprints.NONE, 0, np.zeros((0, 0))
    for first in range(0, len(valid), BINS_IN_A_CHUNK):
        bins = slice(first, first + BINS_IN_A_CHUNK)
        values = recording.signal[bins].to_numpy()[valid[bins]].astype(np.float32, copy=False)
        total += (values if unit == "spikes" else np.square(values, dtype="f8")).sum(0, dtype="f8")
        lowest = np.minimum(lowest, values.min(axis=0, initial=np.inf))
        highest = np.maximum(highest, values.max(axis=0, initial=-np.inf))
        # An amplifier's offset says nothing of a waveform's unit.
        measured = np.diff(values, axis=0) if recording.attrs["is_waveform"] else values
        by_bin.append(bin_magnitudes(measured))
        moving.append((measured != np.roll(measured, 1, axis=0)).any(axis=1))  # and not frozen
        marks = fingerprints.sampled(np.vstack([marks, fingerprints.fingerprints(values)]))
        sketch = max(sketch, fingerprints.sketch(values), key=len)
        if unit == "spikes" and quantum != 1:
            quantum = np.gcd.reduce(np.r_[quantum, np.unique(values.round()).astype(int)])
    mean, bin_s = total / max(valid.sum(), 1), recording.attrs["bin_s"]
    level = mean / bin_s if unit == "spikes" else np.sqrt(mean)
    alive = (highest > lowest) & ((level >= ALIVE_HZ) | (unit != "spikes"))
    active, magnitudes = np.hstack(by_bin)
    magnitude = float(np.median(magnitudes[active > 0])) if active.any() else 0.0
    ratios = magnitudes[(active > 0) & np.hstack(moving)] / magnitude
    far_off = np.abs(np.log(ratios)) > np.log(OTHER_UNITS)
    return Bundle(
        {"level": level, "alive": alive, "fingerprints": marks, "sketch": sketch},
        recording.attrs
        | {
            "unit": unit,
            "magnitude": magnitude,
            "bins_in_other_units": 0 if recording.attrs["is_waveform"] else int(far_off.sum()),
            "is_hertz": bool(quantum > 1 and abs(quantum * bin_s - 1) < 0.01),
            "active": float(active.mean()) if active.any() else 0.0,
            "channels": recording.channel.to_numpy().tolist(),
            "bins": len(valid),
            "observed_bins": int(valid.sum()),
            "minutes": round(int(valid.sum()) * bin_s / 60, 2),
            "trials": recording.sizes.get("trial", 0),
            "behaviour": _behaviour(recording),
        },
    )


def _behaviour(recording: xr.Dataset) -> dict[str, dict[str, float]]:
    found, valid = {}, recording.valid.to_numpy()
    for name in dict.fromkeys(recording.series.to_numpy()):
        values, _, unit = behaviour_of(recording, name)
        values, movement = values[valid], is_movement(str(name), unit)
        found[str(name)] = {
            "labelled_bins": int(np.isfinite(values).all(axis=1).sum()),
            "magnitude": spread(values, movement),
            "is_movement": movement,
        }
    return found
