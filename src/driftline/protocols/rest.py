"""When a person was at rest."""

from dataclasses import replace

import numpy as np
import xarray as xr

from driftline.bundle import Array
from driftline.errors import InputError
from driftline.names import named
from driftline.part import covered, spans_of
from driftline.protocols.cross_day import extent_of
from driftline.protocols.settings import Rest, Split, Window
from driftline.protocols.trials import EXCLUDE, usable_trials
from driftline.recordings.recording import trials_of

SHORTEST_S = 1.0
CUE = "cue_time"


def rest_spans(recording: xr.Dataset, split: Split, rest: Rest) -> Array:
    """Those in the calibration part, less all time from a cue to its trial's end.

    Interleaved, they are all that the study names, wherever they lie.
    """
    trials = usable_trials(recording, split)
    marked = _marked(recording, split, rest)
    resting = covered(marked, len(trials.valid)) & trials.valid
    if not rest.interleaved:
        cue = CUE if named(CUE, trials_of(recording)) else split.window.start
        cued = usable_trials(recording, replace(split, window=Window(start=cue)))
        for busy in cued, trials:
            resting &= ~covered(np.column_stack([busy.windows[:, 0], busy.ends]), len(resting))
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


def _marked(recording: xr.Dataset, split: Split, rest: Rest) -> Array:
    if rest.window:
        return usable_trials(recording, replace(split, window=rest.window)).windows
    present = {str(each) for each in trials_of(recording).get("annotation", ())}
    if not any(named(each, present) for each in rest.annotations):
        raise InputError(
            f"it has no rest: nothing is annotated '{rest.annotations[0]}', only "
            f"{', '.join(sorted(present)[:12]) or 'nothing'}. Check data.rest, {EXCLUDE}"
        )
    as_trials = replace(split, window=Window(), trials={"annotation": [*rest.annotations]})
    try:
        return usable_trials(recording, as_trials).windows
    except InputError:  # They have no length, or lie outside the signal.
        return np.zeros((0, 2), int)
