"""A recording on a coarser clock, so that its trials fall alike whatever its own sampling rate."""

import numpy as np
import xarray as xr

from driftline.errors import InputError
from driftline.recordings.clock import ON_EDGE


def on_clock(recording: xr.Dataset, rate_hz: float | None) -> xr.Dataset:
    """All but the signal, which is filtered after the split. `place` is a bin's on the old clock.

    A new bin is valid if all the samples in it are. Behaviour takes the value at its start.
    """
    if not rate_hz:
        return recording
    ratio = 1 / (rate_hz * recording.attrs["bin_s"])
    if recording.signal.attrs["unit"] == "spikes":
        raise InputError("it holds spikes, and a method of the study is for EEG. Remove that.")
    if ratio < 1 - ON_EDGE:
        raise InputError(
            f"it is sampled at {ratio * rate_hz:.4g} Hz, and a method asks for {rate_hz:g} Hz. "
            "Remove any protocol.bin_ms, or set a lower `rate_hz` in the study's `settings`."
        )
    places, files, bins = [], [], 0
    for first, stop, start in recording.attrs["files"]:
        count = int((stop - first) / ratio + ON_EDGE)
        places += [first + ratio * np.arange(count), [stop]]  # with the gap that follows a file
        files.append([bins, bins + count, start])
        bins += count + 1
    place = np.concatenate(places)[:-1]
    firsts, stops = (np.ceil(edge - ON_EDGE).astype(int) for edge in (place, place + ratio))
    lost_before = np.r_[0, np.cumsum(~recording.valid.to_numpy())]
    valid = lost_before[stops.clip(max=len(lost_before) - 1)] == lost_before[firsts]
    return (
        recording.drop_vars("signal")
        .isel(time=firsts)
        .assign_coords(time=float(recording.time[0]) + np.arange(len(place)) / rate_hz)
        .assign(valid=("time", valid), place=("time", place))
        .assign_attrs(bin_s=1 / rate_hz, files=files)
    )
