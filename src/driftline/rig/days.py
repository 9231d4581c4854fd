"""Files become whole parts, as the online protocol would hand them over. Trials play no part."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr
from zarr.storage import MemoryStore

from driftline.bundle import Bundle
from driftline.errors import InputError, about
from driftline.part import Part
from driftline.protocols.cross_day import part_labels, signal_part
from driftline.protocols.settings import Split, Target
from driftline.recordings.agreement import Described, check_labels, check_signals
from driftline.recordings.formats import load_format
from driftline.recordings.joining import join_recordings
from driftline.recordings.overview import overview
from driftline.recordings.reader import read_recording
from driftline.recordings.recording import open_recording
from driftline.recordings.settings import Reading

WHOLE = Split(calibration=0, online=True)


class Day(NamedTuple):
    part: Part  # with `targets`, if any were read
    overview: Bundle
    targets: dict[str, dict[str, Any]]  # each one's unit and number of outputs
    start_s: float  # of the first bin, on its file's clock

    @property
    def signal(self) -> dict[str, Any]:
        """What later files must agree with."""
        info = self.overview.info
        keys = "bin_s", "unit", "match", "numbered_rows", "column_names"
        order = dict.fromkeys([*info["channel_order"], *info["channels"]])
        return {key: info[key] for key in keys} | {"channels": [*order]}


def read_day(paths: Sequence[Path], reading: Reading, targets: Mapping[str, Target]) -> Day:
    reading = replace(reading, behaviour=tuple(sorted({t.series for t in targets.values()})))
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is no file. Give a recording.")
    with about(" and ".join(map(str, paths))):
        recordings = [_read(path, reading) for path in paths]
        if len(recordings) > 1:
            join_recordings(recordings, store := MemoryStore())
            recordings = [open_recording(store)]
        recording = recordings[0].isel(trial=slice(0))
        part, tasks, sizes = signal_part(recording, WHOLE, "calibration"), {}, {}
        for name, target in targets.items():
            labels = part_labels(recording, WHOLE, "calibration", target)
            tasks[name] = replace(part, labels=labels.arrays["labels"])
            sizes[name] = {key: labels.info[key] for key in ("unit", "outputs")}
    return Day(replace(part, targets=tasks), overview(recording), sizes, float(recording.time[0]))


def check_alike(first: Described, targets: Mapping[str, Any], day: Day, path: Path) -> None:
    check_signals(first, (str(path), day.signal))
    for name, found in day.targets.items():
        check_labels(name, (first[0], targets[name]), (str(path), found))


def _read(path: Path, reading: Reading) -> xr.Dataset:
    with load_format(path.name).open_file(path) as contents:
        order = read_recording(contents, reading, store := MemoryStore())
    return open_recording(store).assign_attrs(channel_order=order)
