"""What one file holds, found by reading it as a study would."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np
import xarray as xr
from zarr.storage import MemoryStore

from driftline.bundle import Array, Bundle
from driftline.errors import InputError, about
from driftline.protocols import settings
from driftline.protocols.cross_day import labelled_part, signal_part
from driftline.recordings.agreement import mixed_units
from driftline.recordings.behaviour import MAX_VALUES, read_behaviour
from driftline.recordings.contents import FASTEST_HZ, Contents, Faults, Header, Series
from driftline.recordings.coverage import DROPPED
from driftline.recordings.events import EDGES, event_times, overlong
from driftline.recordings.formats import EEG, format_of, load_format
from driftline.recordings.formats.unreadable import unsupported
from driftline.recordings.lookup import names_in
from driftline.recordings.losses import losses
from driftline.recordings.outliers import OUTLYING, jumps_between_trials
from driftline.recordings.overview import overview
from driftline.recordings.reader import read_recording
from driftline.recordings.recording import clock_of, open_recording, with_behaviour
from driftline.recordings.settings import Reading
from driftline.recordings.timestamps import LONGEST_STEP, clean_times
from driftline.scoring.decodability import NOTHING_BELOW, held_out_r2, undecodable
from driftline.sources.dates import FIRST_REAL_YEAR
from driftline.sources.local import header_of

EVENT = re.compile(r"(?<!reaction)(?<!response)(?<!hold)_time$|cue", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Target:
    path: str
    columns: int
    unit: str
    rate: float
    seconds: tuple[float, float]
    jumps_between_trials: bool


@dataclass(kw_only=True)
class Inspection:
    path: Path
    header: Header
    description: str
    trials: dict[str, Array]
    signals: dict[str, Bundle] = field(default_factory=dict)  # the overview of each
    targets: dict[str, Target] = field(default_factory=dict)
    # By signal and target: of a quick linear model, on the series or on its derivative.
    held_out_r2: dict[str, dict[str, float]] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)  # raw voltage
    problems: list[str] = field(default_factory=list)

    @property
    def trial_count(self) -> int:
        return len(self.trials.get("start_time", ()))

    @property
    def is_eeg(self) -> bool:
        return format_of(self.path.name) in EEG


def inspect_file(path: Path) -> Inspection:
    if (path / ".zgroup").exists() or (path / "zarr.json").exists():
        with about(path):
            raise unsupported("Zarr")
    if not path.is_file():
        remedy = "For a folder, use `driftline init`." if path.is_dir() else "Check its name."
        raise InputError(f"{path} is no file. {remedy}")
    header = header_of(path)
    with about(path), load_format(path.name).open_file(path) as contents:
        return _inspect(path, header, contents)


def _inspect(path: Path, header: Header, contents: Contents) -> Inspection:
    trials, names = dict(contents.trials), names_in(contents)
    found = Inspection(path=path, header=header, description=contents.description, trials=trials)
    for place in [each for each in contents.series if each not in contents.signals]:
        with _noting(names[place], found):
            if _is_raw(series := contents.series[place]()):
                found.unread.append(names[place])
            else:
                found.targets[names[place]] = _target(place, names[place], series, found)
    for place in contents.signals:
        with _noting(names[place], found):
            read_recording(contents, Reading(signal=place), store := MemoryStore())
            _add_signal(names[place], open_recording(store), contents, found)
    found.problems = [*dict.fromkeys([*found.problems, *_lacks(found), *_trial_problems(found)])]
    return found


@contextmanager
def _noting(name: str, found: Inspection) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        found.problems.append(f"{name}: {error}")


def _add_signal(name: str, recording: xr.Dataset, contents: Contents, found: Inspection) -> None:
    """With every target that can be put on its clock, so that it meets a study's checks."""
    behaviour, faults, clock = {}, Faults(), clock_of(recording)
    for target, each in found.targets.items():
        with _noting(target, found):
            series = {each.path: contents.series[each.path]()}
            behaviour[target] = read_behaviour(target, series, clock, faults, contents)
    recording = with_behaviour(recording, behaviour)
    info = (found.signals.setdefault(name, overview(recording))).info
    found.problems += [
        f"{name}: {count:,} {what}" for what, count in info["faults"].items() if what != DROPPED
    ]
    found.problems += [f"{count:,} {what}" for what, count in (+faults).items() if OUTLYING in what]
    found.problems += [f"{name}: {each}" for each in (*losses(info), mixed_units(info)) if each]
    found.held_out_r2[name] = scores = _decodability(recording, [*behaviour]) if behaviour else {}
    found.problems += [f"{name}: {why}." for each in scores.items() if (why := undecodable(*each))]


def _decodability(recording: xr.Dataset, targets: list[str]) -> dict[str, float]:
    recording, scores = recording.isel(trial=slice(0)), dict[str, float]()
    part = signal_part(recording, settings.WHOLE, "calibration")
    for name, derivative in product(targets, (False, True)):
        if scores.get(name, 0) < NOTHING_BELOW:
            with suppress(InputError):  # It has no labels, which `losses` tells.
                target = settings.Target(series=name, derivative=derivative)
                score = held_out_r2(labelled_part(recording, settings.WHOLE, part, target))
                scores[name] = float(np.fmax(score, scores.get(name, np.nan)))
    return scores


def _is_raw(series: Series) -> bool:
    is_voltage = series.unit == "volts" and series.electrodes is not None
    is_too_large = series.data.ndim > 2 or series.data.size > MAX_VALUES
    return is_voltage or is_too_large or series.rate > FASTEST_HZ


def _target(path: str, name: str, series: Series, found: Inspection) -> Target:
    times, rows, step, mended = clean_times(series.times())
    values = series.values()[rows].astype(np.float64)
    counts = {
        "repeated or unknown timestamps": mended,
        "gaps": (np.diff(times) > LONGEST_STEP * step).sum(),
        "samples with NaN": np.isnan(values).any(axis=1).sum(),
    }
    found.problems += [f"{name}: {count:,} {what}" for what, count in counts.items() if count]
    starts = found.trials.get("start_time", np.zeros(0))
    return Target(
        path=path,
        columns=series.columns,
        unit=series.unit,
        rate=1 / step,
        seconds=(times[0], times[-1]),
        jumps_between_trials=bool(len(jumps_between_trials(values, times, step, starts))),
    )


def _lacks(found: Inspection) -> list[str]:
    lacks = []
    if len(found.signals) != 1:
        lacks.append(f"{len(found.signals) or 'No'} series could be the signal: set data.signal.")
    if (start := found.header.start).year < FIRST_REAL_YEAR and not found.is_eeg:
        lacks.append(f"Its date, {start.date()}, may be a placeholder: see data.dates.")
    if not found.targets and not found.is_eeg:
        lacks.append("It has no behaviour to decode.")
    if not found.trial_count:
        lacks.append("It has no trials, so it will be split by time.")
    if any(each.info["match"] == "none" for each in found.signals.values()):
        lacks.append(
            "Its channels are not one to an electrode, so days share none: see data.match."
        )
    starts, stops = (found.trials.get(edge, np.zeros(0)) for edge in EDGES)
    for signal in found.signals.values():
        _, bins, first = signal.info["files"][0]
        if outside := ((stops < first) | (starts > first + bins * signal.info["bin_s"])).sum():
            lacks.append(f"{outside} trials lie outside the signal's span.")
    return lacks


def _trial_problems(found: Inspection) -> Iterator[str]:
    if not (count := found.trial_count):
        return
    # An EEG annotation may rightly frame a whole run.
    if not found.is_eeg and (swallowing := overlong(found.trials, np.ones(count, bool)).sum()):
        yield f"{swallowing} trials have a start or stop that takes in other trials."
    for name, column in found.trials.items():
        if column.dtype.kind != "f":
            continue
        if missing := np.isnan(column).sum():
            yield f"{name}: NaN in {missing} of {count} trials"
        if EVENT.search(name):
            try:
                if outside := np.isnan(event_times(found.trials, name)).sum() - missing:
                    yield f"{name}: outside its own trial, and so missing, in {outside} of {count}"
            except InputError as error:
                yield str(error)
