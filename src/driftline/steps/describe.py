"""A recording becomes the few numbers that the data page shows."""

from pathlib import Path

from driftline.bundle import Bundle
from driftline.protocols.cross_day import trial_counts
from driftline.protocols.settings import Split
from driftline.recordings.fingerprints import fingerprints
from driftline.recordings.overview import overview
from driftline.recordings.recording import open_recording


def describe(out: Path, *, recording: Path, split: Split) -> None:
    opened = open_recording(recording)
    kept, dropped = trial_counts(opened, split)
    info = {"faults": opened.attrs["faults"] | dropped}
    described = Bundle({"fingerprints": fingerprints(opened)}, info | {"kept_trials": kept})
    (overview(opened) | described).save(out)
