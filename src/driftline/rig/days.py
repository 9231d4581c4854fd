"""Files become whole parts, as the online protocol would hand them over. Trials play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import xarray as xr
from zarr.storage import MemoryStore

from driftline.bundle import Bundle
from driftline.errors import InputError, about
from driftline.part import Part
from driftline.protocols.cross_day import part_labels, signal_part
from driftline.protocols.settings import WHOLE, Target, series_of
from driftline.recordings.agreement import LAYOUT
from driftline.recordings.formats import EEG, format_of, load_format
from driftline.recordings.joining import join_recordings
from driftline.recordings.overview import overview
from driftline.recordings.reader import read_recording
from driftline.recordings.recording import open_recording
from driftline.recordings.settings import Reading
from driftline.scoring.decodability import held_out_r2
from driftline.sources.local import header_of

# What a decoder keeps of a day's overview, for later files and the watchdog to compare with.
KEPT = *LAYOUT, "is_waveform", "magnitude", "is_hertz", "active", "behaviour"


@dataclass(frozen=True)
class Day:
    name: str  # its files
    part: Part  # with `targets`, if any were read
    overview: Bundle
    targets: dict[str, dict[str, Any]]  # each one's unit and number of outputs
    start_s: float  # of the first bin, on its file's clock

    @property
    def signal(self) -> dict[str, Any]:
        info = self.overview.info
        order = dict.fromkeys([*info["channel_order"], *info["channels"]])
        return {key: info[key] for key in KEPT} | {"channels": [*order]}

    @property
    def labelled_s(self) -> float:
        """Of the target that has the least."""
        bins = min((each.labelled.sum() for each in self.part.targets.values()), default=0)
        return round(int(bins) * self.part.bin_s, 3)

    @cached_property
    def held_out_r2(self) -> dict[str, float]:
        return {name: held_out_r2(each) for name, each in self.part.targets.items()}


def read_day(paths: Sequence[Path], reading: Reading, targets: Mapping[str, Target]) -> Day:
    reading = replace(
        reading,
        behaviour=series_of(targets.values()),
        differentiated=series_of(targets.values(), only_differentiated=True),
    )
    check_files(paths)
    with about(day := " and ".join(map(str, paths))):
        recordings = [_read(path, reading) for path in paths]
        if len(recordings) > 1:
            by_name = dict(zip(map(str, paths), recordings, strict=True))
            join_recordings(by_name, store := MemoryStore())
            recordings = [open_recording(store)]
        recording = recordings[0].isel(trial=slice(0))
        part, tasks, sizes = signal_part(recording, WHOLE, "calibration"), {}, {}
        for name, target in targets.items():
            labels = part_labels(recording, WHOLE, "calibration", target)
            tasks[name] = replace(part, labels=labels.arrays["labels"])
            sizes[name] = {key: labels.info[key] for key in ("unit", "outputs")}
    part = replace(part, targets=tasks)
    return Day(day, part, overview(recording), sizes, float(recording.time[0]))


def check_files(paths: Sequence[Path]) -> None:
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is no file. Give a recording.")


def subject_of(path: Path) -> str:
    """EEG files name none: their header has the folder in its place."""
    return "" if format_of(path.name) in EEG else header_of(path).subject


def _read(path: Path, reading: Reading) -> xr.Dataset:
    with load_format(path.name).open_file(path) as contents:
        order = read_recording(contents, reading, store := MemoryStore())
    return open_recording(store).assign_attrs(channel_order=order)
