"""When a person was at rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.names import named
from driftline.part import covered, spans_of
from driftline.protocols.cross_day import extent_of
from driftline.protocols.settings import Rest, Split
from driftline.protocols.trials import EXCLUDE, Trials, bins_from, usable_trials, window_times
from driftline.recordings.recording import trials_of

SHORTEST_S = 1.0
CUE = "cue_time"


def rest_spans(recording: xr.Dataset, split: Split, rest: Rest) -> Array:
    """Those in the calibration part, less all that follows a cue.

    Interleaved, they are all that the study names, wherever they lie.
    """
    trials, table = usable_trials(recording, split), trials_of(recording)
    is_rest = _annotated(table, rest.annotations)
    if rest.window:
        marked = usable_trials(recording, replace(split, window=rest.window)).windows
    else:
        edges = [bins_from(recording, table[edge])[is_rest] for edge in ("start_time", "stop_time")]
        marked = np.column_stack(edges)
    resting = covered(marked, len(trials.valid)) & trials.valid
    if not rest.interleaved:
        resting &= ~covered(_busy(recording, split, trials, is_rest, marked), len(resting))
        resting[extent_of(recording, split, "calibration").bins.stop :] = False
    spans = spans_of(resting, cuts=np.r_[trials.joins, marked[:, 0]])
    spans = spans[np.diff(spans)[:, 0] >= round(SHORTEST_S / recording.attrs["bin_s"])]
    if not len(spans):
        early = split.calibration and not rest.interleaved
        raise InputError(
            f"it has no rest of {SHORTEST_S:g} s or more, free of cues"
            f"{', before its first scored trial' if early else ''}. Check data.rest, "
            f"{'raise protocol.calibration, ' if early else ''}{EXCLUDE}"
        )
    return spans


def _annotated(table: dict[str, Array], names: Sequence[str]) -> Array:
    texts = [str(each) for each in table.get("annotation", ())]
    found = [each for name in names for each in named(name, set(texts))]
    if names and not found:
        raise InputError(
            f"it has no rest: nothing is annotated '{names[0]}', only "
            f"{', '.join(sorted(set(texts))[:12]) or 'nothing'}. Check data.rest, {EXCLUDE}"
        )
    return np.isin(texts, found) if found else np.zeros(len(table["start_time"]), bool)


def _busy(
    recording: xr.Dataset, split: Split, trials: Trials, is_rest: Array, marked: Array
) -> Array:
    """From every cue, scored or not, to the end of its trial and of any rest that it falls in."""
    table = trials_of(recording)
    times = window_times(table, CUE if named(CUE, table) else split.window.start)
    cues, ends = bins_from(recording, times), bins_from(recording, table["stop_time"])
    # An annotation around a whole trial or run has a used cue inside it, and is no task itself.
    used = np.sort(cues[trials.rows])
    is_frame = np.searchsorted(used, ends) > np.searchsorted(used, cues, side="right")
    is_task = np.isfinite(times) & ~is_rest & ~is_frame
    is_task[trials.rows], ends[trials.rows] = True, trials.ends
    cues, ends = cues[is_task], ends[is_task]
    cut_short = [(cue, stop) for a, stop in marked for cue in cues[(cues > a) & (cues < stop)]]
    return np.vstack([np.column_stack([cues, ends]), trials.windows, *cut_short])
