"""A recording becomes the few numbers that the data page shows."""

from pathlib import Path

from driftline.bundle import Bundle
from driftline.protocols.cross_day import dropped_trials, trial_counts
from driftline.protocols.settings import Split
from driftline.recordings.fingerprints import fingerprints
from driftline.recordings.overview import overview
from driftline.recordings.recording import open_recording


def describe(out: Path, *, recording: Path, split: Split) -> None:
    opened = open_recording(recording)
    faults = opened.attrs["faults"] | dropped_trials(opened, split)
    (
        overview(opened)
        | Bundle(
            {"fingerprints": fingerprints(opened)}, {"faults": faults} | trial_counts(opened, split)
        )
    ).save(out)
