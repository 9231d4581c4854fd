"""Each recording's first trials train or calibrate, and the rest test, online or not.

The cut is made on raw bins, so that no filter or derivative can cross it.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
import xarray as xr

from driftline.bundle import Array, Bundle
from driftline.errors import InputError
from driftline.part import Part, covered, spans_of
from driftline.protocols.classes import classes_of, earliest_of_each
from driftline.protocols.settings import PartName, Shots, Split, Target
from driftline.protocols.trials import stretch_length, usable_trials
from driftline.recordings.recording import behaviour_of

INNER = 2 / 3  # of a calibration part trains, when settings are tuned on the rest of it


class Extent(NamedTuple):
    bins: slice  # of the recording
    segments: Array  # these two count from the part's first bin
    windows: Array
    rows: Array  # each window's, in the trial table


class TrialCounts(NamedTuple):
    wanted: int  # by the study's filter
    kept: dict[str, int]  # by part
    dropped: dict[str, int]  # by reason
    other_faults: dict[str, int]


def signal_part(
    recording: xr.Dataset,
    split: Split,
    name: PartName,
    filtered: Callable[[Array], Array] | None = None,
) -> Part:
    """Raw bins, unless `filtered` gives the values of each segment, from its span."""
    extent = extent_of(recording, split, name)
    if filtered:
        signal = np.zeros((extent.bins.stop - extent.bins.start, len(recording.channel)), "f4")
        for segment in extent.segments:
            signal[slice(*segment)] = filtered(segment + extent.bins.start)
    else:
        signal = recording.signal[extent.bins].to_numpy()
    is_marked = not split.online or (split.trial_marks and name == "calibration")
    return Part(
        signal=_compact(np.where(covered(extent.segments, len(signal))[:, None], signal, 0)),
        channels=tuple(map(str, recording.channel.to_numpy())),
        bin_s=recording.attrs["bin_s"],
        segments=extent.segments,
        has_trial_marks=is_marked and bool(recording.sizes.get("trial")),
        windows=extent.windows if is_marked else _chunks(extent.segments, recording.attrs["bin_s"]),
    )


def part_labels(
    recording: xr.Dataset, split: Split, name: PartName, target: Target, shots: Shots | None = None
) -> Bundle:
    """A part's labels inside its windows, or only those of its shots, and NaN elsewhere.

    Online, a calibration part has labels between its windows too, or before each shot's;
    and a test part has `all_labels` beside them.
    """
    extent, bin_s = extent_of(recording, split, name), recording.attrs["bin_s"]
    values, reach, unit = behaviour_of(recording, target.series)
    windows, segments = extent.windows, extent.segments
    if shots:  # Or a shot's derivative would read a label of the trial beside it.
        chosen = _shots(recording, split, extent, shots)
        leads = np.minimum(np.r_[0, windows[:-1, 1]], windows[:, 0])[chosen]
        windows, length = windows[chosen], segments.max()
        granted = covered(np.column_stack([leads, windows[:, 1]]), length)
        segments = spans_of(granted & covered(segments, length), cuts=segments[:, 0])
    # Next to the cut, a gap or a join, an interpolated value holds some of the other side.
    inner = (segments + np.array([reach, -reach])).clip(0)
    values = values[extent.bins]
    values = np.where(covered(inner, len(values))[:, None], values, np.float32("nan"))
    if target.derivative:
        values, unit = derivative(values, segments, bin_s), f"{unit}/s"
    is_continuous = split.online and name == "calibration"
    known: Array = np.asarray(np.isfinite(values).all(axis=1))
    shown = known & covered(segments if is_continuous else windows, len(values))
    shown &= recording.scored[extent.bins].to_numpy()
    if shown.sum() < 2:
        raise InputError(
            f"'{target.series}' has no values in the {name} trials. Check that it shares their "
            "clock, or add the file to data.exclude."
        )
    seconds = round(int(shown.sum()) * bin_s, 3)
    arrays = {"labels": np.where(shown[:, None], values, np.float32("nan"))}
    if not is_continuous:
        arrays["windows"] = windows
    if split.online and name == "test":
        arrays["all_labels"] = np.where(known[:, None], values, np.float32("nan"))
    info = {"unit": unit, "outputs": values.shape[1], "bin_s": bin_s, "seconds": seconds}
    return Bundle(arrays, info | _start(recording, extent, name))


def labelled_part(recording: xr.Dataset, split: Split, part: Part, target: Target) -> Part:
    """The calibration part with all its labels of a series."""
    labels = part_labels(recording, split, "calibration", target)
    return replace(part, labels=labels.arrays["labels"])


def part_classes(
    recording: xr.Dataset, split: Split, name: PartName, target: Target, shots: Shots | None = None
) -> Bundle:
    """The class of each window, as text; none where it is unknown, or is not among the shots."""
    extent, bin_s = extent_of(recording, split, name), recording.attrs["bin_s"]
    classes = classes_of(recording, extent.rows, target)
    if not any(classes):
        raise InputError(
            f"trial column '{target.column}' has no values in the {name} trials. Name another in "
            "data.targets, or add the file to data.exclude."
        )
    if shots:
        chosen = set(_shots(recording, split, extent, shots))
        classes = [each if place in chosen else None for place, each in enumerate(classes)]
    length, known = extent.segments.max(), [each is not None for each in classes]
    bins = covered(extent.windows[known], length) & covered(extent.segments, length)
    seconds = round(int(bins.sum()) * bin_s, 3)
    info = {"classes": classes, "unit": "class", "outputs": 1, "bin_s": bin_s, "seconds": seconds}
    return Bundle({"windows": extent.windows}, info | _start(recording, extent, name))


def trial_counts(recording: xr.Dataset, split: Split) -> TrialCounts:
    trials = usable_trials(recording, split)
    kept = {name: len(extent_of(recording, split, name).rows) for name in get_args(PartName)}
    early = len(trials.rows) - sum(kept.values())
    dropped = trials.dropped | {"test trials that start before a calibration trial ends": early}
    joins = {"bins that hold both sides of a join": int(recording.valid.sum() - trials.valid.sum())}
    wanted = len(trials.rows) + sum(trials.dropped.values())
    return TrialCounts(wanted, kept, +Counter(dropped), +Counter(joins))


def derivative(values: Array, segments: Array, bin_s: float) -> Array:
    """Central differences, one-sided at the edges of each stretch that is observed and known."""
    known = covered(segments, len(values)) & np.isfinite(values).all(axis=1)
    slopes = np.full_like(values, np.nan)
    for start, stop in spans_of(known, cuts=segments[:, 0]):
        if stop - start > 1:
            slopes[start:stop] = np.gradient(values[start:stop], bin_s, axis=0)
    return slopes


def _start(recording: xr.Dataset, extent: Extent, name: PartName) -> dict[str, float]:
    """For `open_results`. What trains is not keyed on the clock."""
    return {"start_s": float(recording.time[extent.bins.start])} if name == "test" else {}


def _shots(recording: xr.Dataset, split: Split, extent: Extent, shots: Shots) -> Array:
    """Their places among the part's windows."""
    part = f"calibration trials{' for tuning' * split.inner}"
    if target := shots.of_each:
        wanted = set(classes_of(recording, usable_trials(recording, split).rows, target))
        classes = classes_of(recording, extent.rows, target)
        return earliest_of_each(classes, shots.count, wanted, target.column, part)
    if shots.count > len(extent.rows):
        raise InputError(
            f"it has {len(extent.rows)} {part}, too few for {shots.count} shots. "
            "Lower protocol.shots."
        )
    return np.arange(shots.count)


def extent_of(recording: xr.Dataset, split: Split, name: PartName) -> Extent:
    trials = usable_trials(recording, split)
    first, stop, windows = 0, recording.sizes["time"], trials.windows
    chosen = np.arange(len(windows))
    cuts = [(split.calibration, name)]
    if split.inner:
        cuts = [(split.calibration, "calibration"), (INNER, name)]
    for share, side in cuts:
        if not share:  # Without calibration, either part is the whole recording.
            continue
        count, total = int(round(share * len(chosen), 6)), len(chosen)
        if split.order == "random":  # Leaky: both parts hold all the signal, and trials interleave.
            shuffled = np.random.default_rng(0).permutation(chosen)
            early, late = np.sort(shuffled[:count]), np.sort(shuffled[count:])
        else:
            cut = int(trials.ends[chosen[:count]].max(initial=0))
            early, late = chosen[:count], chosen[windows[chosen, 0] >= cut]
            first, stop = (first, cut) if side == "calibration" else (cut, stop)
        if not len(early) or not len(late):
            raise InputError(
                f"its {total} usable trials cannot be split at {share:.3g}. "
                "Change protocol.calibration, or add the file to data.exclude."
            )
        chosen = early if side == "calibration" else late
    joins = trials.joins[(trials.joins > first) & (trials.joins < stop)]
    segments = spans_of(trials.valid[first:stop], cuts=joins - first)
    return Extent(slice(first, stop), segments, windows[chosen] - first, trials.rows[chosen])


def _chunks(segments: Array, bin_s: float) -> Array:
    """Fixed stretches, which stand in for trial windows and tell nothing of them."""
    length = stretch_length(bin_s)
    spans = [
        (at, min(at + length, stop))
        for start, stop in segments
        for at in range(start, stop, length)
    ]
    return np.array(spans, dtype=np.int64)


def _compact(signal: Array) -> Array:
    """Counts as single bytes where they fit, however the file stored them."""
    if signal.min() >= 0 and signal.max() < 256:
        counts = signal.astype(np.uint8, order="C")
        if np.array_equal(counts, signal):
            return counts
    return signal.astype(np.float32, copy=False)
