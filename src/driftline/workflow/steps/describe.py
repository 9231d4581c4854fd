"""A recording becomes the few numbers that the checks and the data page need."""

from contextlib import suppress
from pathlib import Path

import xarray as xr

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.protocols.cross_day import labelled_part, signal_part, trial_counts
from driftline.protocols.settings import Split, Target
from driftline.recordings.overview import overview
from driftline.recordings.recording import open_recording
from driftline.scoring.decodability import held_out_r2


def describe(out: Path, *, recording: Path, split: Split, targets: dict[str, Target]) -> None:
    opened = open_recording(recording)
    counts = trial_counts(opened, split)
    info = {
        "faults": opened.attrs["faults"] | counts.dropped | counts.other_faults,
        "kept_trials": counts.kept,
        "dropped_trials": counts.dropped,
        "wanted_trials": counts.wanted,
    }
    info["held_out_r2"] = _decodability(opened, split, targets) if targets else {}
    (overview(opened) | Bundle(info=info)).save(out)


def _decodability(
    recording: xr.Dataset, split: Split, targets: dict[str, Target]
) -> dict[str, float]:
    """On the calibration part, so that no day is excluded for its test part."""
    part, scores = signal_part(recording, split, "calibration"), {}
    for name, target in targets.items():
        with suppress(InputError):  # A new day needs no labels there.
            scores[name] = held_out_r2(labelled_part(recording, split, part, target))
    return scores
