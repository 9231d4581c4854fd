"""Which trials count, and which bins of each."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.errors import InputError, choices
from driftline.names import named
from driftline.protocols.settings import Split, Window
from driftline.recordings.clock import touched_by
from driftline.recordings.events import event_times, overlong
from driftline.recordings.recording import clock_of, trials_of

EXCLUDE = "or add the file to data.exclude."
DECIMALS = 4  # to which a column's numbers are compared and shown
NEAR = 0.005  # as when a number is typed to two decimals
WAVEFORM_SHARE = 0.5  # of a window must be observed, as EEG methods fill in the remainder
STRETCH_S = 2.0  # of observed time, which stands in for a trial where there are none


class Trials(NamedTuple):
    """The usable trials in time order, in bins."""

    rows: Array  # of the trial table
    windows: Array  # (trial, 2)
    ends: Array  # where each trial, and its window, is over
    joins: Array  # the bins at which time jumps
    valid: Array  # the observed bins, without those that hold both sides of a join
    dropped: dict[str, int]  # by reason, not counting those that the study filters out


def usable_trials(recording: xr.Dataset, split: Split) -> Trials:
    """The trials that pass the filter and have an observed window. Behaviour plays no part."""
    if not recording.sizes.get("trial"):
        return _stretches(recording, split)
    table, clock, window = trials_of(recording), clock_of(recording), split.window
    kept = _passing(table, split.trials)
    wanted, swallowing = int(kept.sum()), overlong(table, kept)
    kept &= ~swallowing
    end = window.to or (None if window.length_ms else "stop_time")
    for name in filter(None, [window.start, end]):
        known = kept & np.isfinite(window_times(table, name))
        if not known.any():
            raise InputError(
                f"it has no usable trial: {name} is missing in all {kept.sum()} that are kept, or "
                f"lies outside them. Change protocol.window, {EXCLUDE}"
            )
        kept = known
    first = window_times(table, window.start) + window.offset_ms / 1000
    until_end = window_times(table, end) - first if end else np.inf
    length = np.minimum(until_end, (window.length_ms or np.inf) / 1000)
    edges = [bins_from(recording, first + share * length) for share in window.keep]
    windows = np.column_stack(edges)
    is_join = np.isfinite(table["start_time"]) & split.joined_trials
    jumps = (table["start_time"] + _shifts(recording))[is_join]
    # A join inside a bin touches it as an interval of no length; one on an edge touches none.
    valid = recording.valid.to_numpy() & ~touched_by(clock, np.column_stack([jumps, jumps]))
    observed_before = np.r_[0, valid.cumsum()]
    observed = observed_before[windows[:, 1]] - observed_before[windows[:, 0]]
    least_share = WAVEFORM_SHARE * recording.attrs.get("is_waveform", False)
    least = least_share * length * np.ptp(window.keep)
    usable = np.flatnonzero(kept & (observed > 0) & (observed * clock.width >= least))
    if not len(usable):
        raise InputError(
            "it has no usable trial: no window holds an observed bin or, in EEG, is half observed. "
            f"Check that the trials share the signal's clock, change protocol.window, {EXCLUDE}"
        )
    dropped = {
        "trials whose start or stop takes in other trials": int(swallowing.sum()),
        "trials with no time for their window": wanted - int((kept | swallowing).sum()),
        "trials outside the observed signal": int(kept.sum()) - len(usable),
    }
    rows = usable[np.argsort(windows[usable, 0], kind="stable")]
    ends = np.maximum(bins_from(recording, table["stop_time"]), windows[:, 1])
    return Trials(rows, windows[rows], ends[rows], clock.first_from(jumps), valid, dropped)


def bins_from(recording: xr.Dataset, times: Array) -> Array:
    """For a time of each trial: its first bin on the recording's clock, within the trial's file."""
    first, stop, _ = np.array(recording.attrs["files"])[recording.file_of_trial].T
    bins = clock_of(recording).first_from(np.nan_to_num(times + _shifts(recording), nan=-np.inf))
    return bins.clip(first, stop).astype(np.int64)


def _shifts(recording: xr.Dataset) -> Array:
    """From the clock of each trial's file to the recording's."""
    first, _, start = np.array(recording.attrs["files"])[recording.file_of_trial].T
    clock = clock_of(recording)
    return clock.start + first * clock.width - start


def trial_column(table: dict[str, Array], name: str, setting: str) -> Array:
    found = named(name, table)
    if len(found) != 1:
        raise InputError(f"it has no trial column '{name}' ({setting}). {choices(name, table)}")
    return table[found[0]]


def stretch_length(bin_s: float) -> int:
    return max(round(STRETCH_S / bin_s), 1)


def _stretches(recording: xr.Dataset, split: Split) -> Trials:
    if split.trials or split.window != Window():
        raise InputError(
            "it has no trials, so it can be split only by time. Remove data.trials and "
            f"protocol.window, {EXCLUDE}"
        )
    valid = recording.valid.to_numpy()
    observed, length = np.flatnonzero(valid), stretch_length(recording.attrs["bin_s"])
    if not len(observed):
        raise InputError(f"it has no observed bin. Check data.signal, {EXCLUDE}")
    starts = observed[::length]
    stops = np.r_[starts[1:], observed[-1] + 1]
    none = np.zeros(0, dtype=np.int64)
    return Trials(np.arange(len(starts)), np.column_stack([starts, stops]), stops, none, valid, {})


def _passing(table: dict[str, Array], wanted: dict[str, list[str]]) -> Array:
    kept = np.ones(len(table["start_time"]), dtype=bool)
    for name, values in wanted.items():
        column = trial_column(table, name, "data.trials")
        if column.dtype.kind in "biuf":
            kept &= np.isin(column.astype(float).round(DECIMALS), _numbers(values, column, name))
        else:
            accepted = [found for value in values for found in named(value, set(column))]
            kept &= [value in accepted for value in column]
        if not kept.any():
            present = ", ".join(sorted(set(map(str, column)))[:12])
            raise InputError(
                f"it has no usable trial: none is left with {name} in {values}; the column holds "
                f"{present}. Change data.trials, {EXCLUDE}"
            )
    return kept


def _numbers(values: list[str], column: Array, name: str) -> Array:
    """A study's values are text. One that just misses would drop its trials unnoticed."""
    numbers, present = [], np.unique(column.astype(float).round(DECIMALS))
    for value in values:
        with suppress(ValueError):
            numbers.append(float({"true": 1, "false": 0}.get(value.lower(), value)))
    for number in (rounded := np.round(numbers, DECIMALS)):
        if len(near := present[np.abs(present - number) <= NEAR]) and number not in near:
            raise InputError(f"data.trials: {name} holds {near[0]}, but not {number}. Write that.")
    return rounded


def window_times(table: dict[str, Array], name: str) -> Array:
    column = trial_column(table, name, "protocol.window")
    if column.dtype.kind not in "iuf":
        raise InputError(f"trial column '{name}' holds no times. Change protocol.window.")
    return event_times(table, named(name, table)[0])
