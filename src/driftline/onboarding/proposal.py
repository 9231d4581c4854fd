"""The settings that suit a folder's recordings, each with its reason."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.names import folded, named
from driftline.onboarding.inspection import Inspection
from driftline.recordings.events import event_times

SUCCESS = {"result": "R", "outcome": "success", "success": "True", "is_successful": "True"}
MOVEMENT = re.compile(r"vel|curs_v|pos|curs_p|kin|force|emg", re.IGNORECASE)
REST = re.compile(r"t0|baseline|rest(ing)?", re.IGNORECASE)
NOT_THE_ARM = re.compile(r"eye|gaze|pupil|target|goal", re.IGNORECASE)


class Line(NamedTuple):
    key: str
    value: Any
    why: str
    is_set: bool = True  # or only offered, as a comment


def data_lines(files: Sequence[Inspection]) -> Iterator[Line]:
    signal, others = shared_signal(files)
    dates = Counter(file.header.start.date() for file in files)
    is_eeg, match = files[0].is_eeg, matching(files)
    if not is_eeg and len(dates) < len(files):
        apart = len(dates) == 1 or match == "none"
        why = "each file is a day of its own; with `date`" if apart else "or `file`; as it is,"
        yield Line("group", "file" if apart else "date", f"{why} files of one date are joined")
    if is_eeg and not _are_people(files):
        yield Line("group", "file", "each is a day; if each is a person, use kind: cross-subject")
    if signal:
        yield Line("signal", signal, f"or {', '.join(others)}" if others else "the only candidate")
    yield Line("match", match, _WHY_MATCH[match])
    text = " ".join([signal, *(file.description for file in files)]).lower()
    if re.search(r"(?<!un)(?<!not )(?<!no )smooth", text):
        yield Line("offline", True, "the files speak of smoothing; remove this if that was causal")
    targets = proposed_targets(files)
    chosen = [name for name in targets.values() if isinstance(name, str)]
    jumping = (n for file in files for n, each in file.targets.items() if each.jumps_between_trials)
    if any(named(name, chosen) for name in jumping):
        yield Line("joined_trials", True, "the behaviour jumps from each trial to the next")
    for column, value in SUCCESS.items():
        counts = (sum(str(each) == value for each in f.trials.get(column, ())) for f in files)
        if all(count > 4 for count in counts):
            yield Line("trials", {column: value}, "keep the successful trials")
            break
    if rest := _rest_marks(files):
        yield Line("rest", rest, "a guess: the annotations that mark rest")
    unused = [name for name in _shared(map(_candidates, files)) if name not in str(targets)]
    why = f"also there: {', '.join(unused)}" if unused else "what to decode"
    yield Line("targets", targets, why)


def protocol_lines(files: Sequence[Inspection]) -> Iterator[Line]:
    if _are_people(files):
        why = "each folder is a person; or cross-day, for one person's days"
        yield Line("kind", "cross-subject", why)
        why = "a held-out person's first third gives rest; the others test"
        yield Line("calibration", 0.34, why)
        return
    yield Line("source_days", 1, "the earliest is labelled; or [names], rolling, or pairs")
    yield Line("calibration", 0.6, "each day's first 60% trains or calibrates; the rest tests")
    widths = {round(1e6 * info["bin_s"]) for info in _signal_infos(files)}
    if not files[0].is_eeg:
        common = math.lcm(*widths) / 1000
        yield Line("bin_ms", common, "any multiple of the stored bins", is_set=len(widths) > 1)
    if matching(files) == "none":
        fewest = min(file.trial_count or 40 for file in files)
        shots = min(max(fewest // 4, 1), 20)
        yield Line("shots", shots, "labelled trials a day, or of each class, for few-shot runs")
    for cue in _shared(file.trials for file in files):
        columns = [f.trials[named(cue, f.trials)[0]] for f in files]
        if re.search(r"go_?cue.*time", folded(cue)) and all(c.dtype.kind == "f" for c in columns):
            lacking = [file.path.stem for file in files if not _has_times(file, cue)]
            first = f", once you exclude {', '.join(lacking)}" if lacking else ""
            why = f"whole trials are scored; this starts at the cue{first}"
            yield Line("window", {"from": cue, "to": "stop_time"}, why, is_set=False)
            break


def methods_line(files: Sequence[Inspection]) -> Line:
    if files[0].is_eeg:
        if _rest_marks(files):
            return Line("methods", ["riemann", "eegnet", "eegnet-restl"], "see `driftline list`")
        return Line("methods", ["eegnet"], "riemann and eegnet-restl need data.rest too")
    if matching(files) == "none":
        why = "these, like the other few-shot methods, need no matched channels"
        return Line("methods", ["scratch", "multitask", "oracle"], why)
    methods = ["static", "renorm", "wiener", "unspc", "steady", "oracle"]
    return Line("methods", methods, "see `driftline list`")


_WHY_MATCH = {
    "electrode": "days share a channel if it is the same electrode; units on one are summed",
    "position": "a guess: every file has as many channels, so they are taken to be in one order",
    "none": "the channels differ from day to day",
}


def matching(files: Sequence[Inspection]) -> str:
    infos = _signal_infos(files)
    if all(info["has_electrodes"] and info["match"] != "position" for info in infos):
        return "electrode"
    return "position" if len({len(info["channels"]) for info in infos}) == 1 else "none"


def shared_signal(files: Sequence[Inspection]) -> tuple[str, list[str]]:
    """With no name, each file has one candidate, and they are named differently."""
    first, *others = _shared(file.signals for file in files) or [""]
    return first, others


def signal_in(file: Inspection, name: str) -> str:
    return (named(name, file.signals) or [*file.signals])[0]


def overviews_of(files: Sequence[Inspection]) -> list[Bundle]:
    name, _ = shared_signal(files)
    return [file.signals[signal_in(file, name)] for file in files]


def _signal_infos(files: Sequence[Inspection]) -> list[dict[str, Any]]:
    return [each.info for each in overviews_of(files)]


def _has_times(file: Inspection, column: str) -> bool:
    try:
        return bool(np.isfinite(event_times(file.trials, named(column, file.trials)[0])).any())
    except InputError:
        return False


def with_units(file: Inspection) -> list[str]:
    targets = file.targets
    return [
        f"{n} in {targets[n].unit or 'no unit'}" if n in targets else n for n in _candidates(file)
    ]


def _candidates(file: Inspection) -> list[str]:
    """Series that look like movement come first. Single columns in a container count as one."""
    folders = Counter(
        each.path.rpartition("/")[0] for each in file.targets.values() if each.columns == 1
    )
    names = []
    for name, each in file.targets.items():
        folder = each.path.rpartition("/")[0]
        is_container = folder.count("/") > folder.startswith("processing")
        names.append(folder.rpartition("/")[2] if is_container and folders[folder] > 1 else name)
    return sorted(
        dict.fromkeys(names),
        key=lambda name: (bool(NOT_THE_ARM.search(name)), not MOVEMENT.search(name)),
    )


def _are_people(files: Sequence[Inspection]) -> bool:
    return files[0].is_eeg and len({(f.path.parent, f.header.subject) for f in files}) > 1


def _marks(files: Sequence[Inspection]) -> list[str]:
    return _shared(file.trials["annotation"] for file in files)


def _rest_marks(files: Sequence[Inspection]) -> list[str]:
    return [mark for mark in _marks(files) if REST.fullmatch(mark)] if files[0].is_eeg else []


def proposed_targets(files: Sequence[Inspection]) -> dict[str, Any]:
    if files[0].is_eeg:
        marks = sorted({*_marks(files)} - {*_rest_marks(files)})
        return {"event": {"annotations": {mark: mark for mark in marks}}}
    names = _shared(map(_candidates, files))
    names = [name for name in names if not NOT_THE_ARM.search(name)] or names
    position = next((name for name in names if re.search("pos|curs_p", name, re.IGNORECASE)), None)
    velocity = next((name for name in names if re.search("vel|curs_v", name, re.IGNORECASE)), None)
    if position:
        return {"position": position, "velocity": velocity or {"derivative_of": position}}
    return {"velocity": velocity} if velocity else {"behaviour": names[0]}


def _shared(names_by_file: Iterable[Iterable[str]]) -> list[str]:
    first, *others = (list(names) for names in names_by_file)
    return [name for name in dict.fromkeys(first) if all(named(name, names) for names in others)]
