"""A study shrunk to a few small simulated files, so that all of it can be tried offline."""

from dataclasses import replace

from driftline.config.data import data_source_of, without
from driftline.config.schema import Recordings, Study
from driftline.protocols.folds import SourceDays
from driftline.protocols.settings import series_of
from driftline.recordings.formats import EEG, format_of
from driftline.sources.interface import Day, File
from driftline.sources.simulator.data_source import simulated_day

MOST_SOURCE_DAYS, LATER_DAYS, TRANSFER_DAYS, MOST_SHOTS = 2, 3, 2, 2
PEOPLE = 3
SUFFIX = "-rehearsal"
DAYS = (0, 1, 7, 21, 49)
STAND_INS = "driftline.sources.stand_ins"


def rehearsal_of(study: Study) -> tuple[Study, list[Day], list[Day]]:
    """The shrunken study, its simulated days, and any that it transfers to."""
    protocol, choice = study.protocol, study.protocol.source_days
    sources = min(choice.first or len(choice.named or "1"), MOST_SOURCE_DAYS)
    most_shots, least = (1, 0.6) if study.data.class_targets else (MOST_SHOTS, 0.3)
    protocol = replace(
        protocol,
        source_days=SourceDays(first=sources) if choice.first or choice.named else choice,
        validation_days=int(bool(protocol.validation_days)),
        # Stand-ins have few trials.
        calibration=protocol.calibration and min(max(protocol.calibration, least), 0.7),
        shots=min(protocol.most_shots, most_shots) if protocol.most_shots else protocol.shots,
        held_out=[],
    )
    small = replace(study, name=study.name + SUFFIX, seeds=1, protocol=protocol)
    if study.data.transfer_to:
        listed, others = _listed(study.data), _listed(study.data.transfer_to)
        if listed and others:
            return small, listed[:MOST_SOURCE_DAYS], others[-TRANSFER_DAYS:]
        days = [_like_a_labs(study, day) for day in DAYS]
        return _plain_signal(small), days[:MOST_SOURCE_DAYS], days[-TRANSFER_DAYS:]
    if protocol.is_cross_subject:
        people = _listed(study.data) or [_like_a_labs(study, day) for day in DAYS]
        return _plain_signal(small), people[:PEOPLE], []
    if listed := _listed(study.data):
        return small, listed[:sources] + listed[sources:][-LATER_DAYS:], []
    return _plain_signal(small), [_like_a_labs(study, d) for d in DAYS[: sources + LATER_DAYS]], []


def _plain_signal(study: Study) -> Study:
    return replace(study, data=replace(study.data, signal=None))


def _listed(data: Recordings) -> list[Day]:
    """Stand-ins for a data source's days, if it has any."""
    if not data.source:
        return []
    data_source, settings = data_source_of(data)
    if not (writer := data_source.stand_in):
        return []
    days = []
    for name, date, patterns in without(data_source.catalogue(settings), data.exclude):
        files = [
            File(name=pattern, writer=writer, settings={"pattern": pattern, "part": part})
            for part, pattern in enumerate(patterns)
        ]
        days.append(Day(name, date, files))
    return days


def _like_a_labs(study: Study, day: int) -> Day:
    """With the series and trial columns that the study names."""
    data, window = study.data, study.protocol.window
    marks = [mark for entry in data.targets.values() for mark in entry.annotations]
    if marks or any(format_of(pattern) in EEG for pattern in data.files):
        names = {"annotations": marks or ["T1"], "rest": [*data.resolved_rest.annotations, "T0"][0]}
        return simulated_day(day, f"{STAND_INS}.eeg:write_edf", ".edf", **names)
    targets = [entry.resolved for entry in data.targets.values()]
    columns = {target.column: "target_dir" for target in targets if target.column}
    columns |= {window.to or "stop_time": "stop_time", window.start: "go_cue_time"}
    edges = "start_time", "stop_time"
    return simulated_day(
        day,
        f"{STAND_INS}.lab:write",
        series=[*series_of(targets)],
        columns={name: like for name, like in columns.items() if name.lower() not in edges},
        kept={name: values[0] for name, values in data.trials.items() if values},
    )
