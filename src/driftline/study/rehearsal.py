"""A study shrunk to a few small simulated files, so that all of it can be tried offline."""

from dataclasses import replace

from driftline.protocols.folds import SourceDays
from driftline.recordings.formats import EEG, format_of
from driftline.sources.interface import Day, File
from driftline.sources.simulator.source import simulated_day
from driftline.study.data import source_of, without
from driftline.study.schema import Study

MOST_SOURCE_DAYS, LATER_DAYS, MOST_SHOTS = 2, 3, 2
STAND_INS = "driftline.sources.stand_ins"


def rehearsal_of(study: Study) -> tuple[Study, list[Day]]:
    protocol, choice = study.protocol, study.protocol.source_days
    sources = min(choice.first or len(choice.named or "1"), MOST_SOURCE_DAYS)
    protocol = replace(
        protocol,
        source_days=SourceDays(first=sources) if choice.first or choice.named else choice,
        validation_days=min(protocol.validation_days, 1),
        # Stand-ins have few trials.
        calibration=protocol.calibration and min(max(protocol.calibration, 0.3), 0.7),
        shots=min(protocol.most_shots, MOST_SHOTS) if protocol.most_shots else protocol.shots,
    )
    small = replace(study, name=f"{study.name}-rehearsal", seeds=1, protocol=protocol)
    if study.data.source:
        source, settings = source_of(study.data)
        if source.stand_in:
            listed = without(source.catalogue(settings), study.data.exclude)
            return small, [
                Day(name, date, [_stand_in(source.stand_in, *each) for each in enumerate(patterns)])
                for name, date, patterns in listed[:sources] + listed[sources:][-LATER_DAYS:]
            ]
    days = [_like_a_labs(study, day) for day in (0, 1, 7, 21, 49)[: sources + LATER_DAYS]]
    return replace(small, data=replace(study.data, signal=None)), days


def _stand_in(writer: str, part: int, pattern: str) -> File:
    return File(name=pattern, writer=writer, settings={"pattern": pattern, "part": part})


def _like_a_labs(study: Study, day: int) -> Day:
    """With the series and trial columns that the study names."""
    data, window = study.data, study.protocol.window
    marks = [mark for entry in data.targets.values() for mark in entry.annotations]
    if marks or any(format_of(pattern) in EEG for pattern in data.files):
        return simulated_day(day, f"{STAND_INS}.eeg:write_edf", ".edf", annotations=marks or ["T1"])
    targets = [entry.resolved for entry in data.targets.values()]
    columns = {target.column: "target_dir" for target in targets if target.column}
    columns |= {window.to or "stop_time": "stop_time", window.start: "go_cue_time"}
    return simulated_day(
        day,
        f"{STAND_INS}.lab:write",
        series=sorted({target.series for target in targets} - {""}),
        columns={
            name: like
            for name, like in columns.items()
            if name.lower() not in ("start_time", "stop_time")
        },
        kept={name: values[0] for name, values in data.trials.items() if values},
    )
