"""A recording becomes parts. Signal and labels are separate objects, to be granted apart."""

from functools import lru_cache
from pathlib import Path

import xarray as xr

from driftline.protocols import cross_day
from driftline.protocols.resampling import on_clock
from driftline.protocols.settings import PartName, Shots, Split, Target
from driftline.recordings.recording import open_recording


def signal(out: Path, *, recording: Path, split: Split, part: PartName) -> None:
    cross_day.signal_part(_load(recording), split, part).to_bundle().save(out)


def labels(
    out: Path, *, recording: Path, split: Split, part: PartName, target: Target, shots: Shots | None
) -> None:
    cut = cross_day.part_classes if target.column else cross_day.part_labels
    cut(on_clock(_load(recording), split.rate_hz), split, part, target, shots).save(out)


@lru_cache(maxsize=1)  # An object's path names its content, so this is never stale.
def _load(recording: Path) -> xr.Dataset:
    """With all but the signal in memory."""
    lazy = open_recording(recording)
    return lazy.drop_vars("signal").load().assign(signal=lazy.signal.variable)
