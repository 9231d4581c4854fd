"""What the files of DANDI 000688 need mended."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from driftline.recordings.contents import Contents, Faults, Series

WARNING = "Warning: This session with Monkey"
POSITION = "processing/behavior/Position/cursor_pos"
SCALE = 0.53  # Their reaches end 4.2 cm out, for targets at 8 cm.
SHORT_CM = 6.0


def with_target_onset(contents: Contents) -> Contents:
    """A random target's cue is its appearance. Naming it so lets one window serve both tasks."""
    if not {"go_cue_time_array_1", "num_attempted"} <= (trials := contents.trials).keys():
        return contents
    return replace(contents, trials={"target_on_time": trials["go_cue_time_array_1"], **trials})


def at_full_scale(contents: Contents) -> Contents:
    """On seven days the cursor was saved at about half its size.

    The warning alone is not trusted, as a later version might mend the values and keep it.
    """
    if WARNING not in contents.description or POSITION not in contents.series:
        return contents
    position = contents.series[POSITION]()
    ends = contents.trials["stop_time"][contents.trials["result"] == "R"]
    rows = np.searchsorted(position.times(), ends).clip(max=len(position.data) - 1)
    if not np.nanmedian(np.linalg.norm(position.values()[rows], axis=1)) < SHORT_CM:
        return contents
    scaled = {
        path: partial(_scaled, series)
        for path, series in contents.series.items()
        if path.rpartition("/")[2].startswith("cursor_")
    }
    note = f"samples of the cursor divided by {SCALE}, as they were saved at half scale"
    return replace(
        contents, series={**contents.series, **scaled}, faults=Faults({note: len(position.data)})
    )


def _scaled(load: Callable[[], Series]) -> Series:
    series = load()
    return replace(series, gain=series.gain / SCALE)
