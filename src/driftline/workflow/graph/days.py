"""The tasks that turn a study's data into parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from driftline.config.schema import Study
from driftline.config.validation import plain
from driftline.protocols.access import ACCESS
from driftline.protocols.folds import Fold
from driftline.protocols.settings import Order, PartName, Shots, Split, series_of
from driftline.recordings.formats import module_for
from driftline.recordings.settings import Reading
from driftline.settings.preprocessing import Filtered
from driftline.sources.interface import Day, File
from driftline.workflow.graph.builder import Builder


@dataclass(frozen=True)
class DayTasks:
    """Each method adds a task, unless that is already there, and returns its name."""

    day: Day
    study: Study
    builder: Builder
    order: Order = "time"
    inner: bool = False
    whole: bool = False  # Its calibration part is all of it, as for a source person.
    filter: Filtered | None = None

    @property
    def name(self) -> str:
        return self.day.name

    def granted(self, access: str, target: str) -> dict[str, str]:
        """All that this access class gets of the day."""
        grant, inputs = ACCESS[access], {}
        if grant.signal:
            inputs["signal"] = self.rest() if grant.signal == "rest" else self.signal("calibration")
        if grant.labels:
            shots = self._shots if grant.labels == "shots" else None
            inputs["labels"] = self.labels("calibration", target, shots)
        return inputs

    def granted_for_all(self, access: str) -> dict[str, Any]:
        """The same, for a multi-task model."""
        each = {target: self.granted(access, target) for target in self.study.data.targets}
        labels = {target: own.pop("labels") for target, own in each.items() if "labels" in own}
        return next(iter(each.values())) | ({"targets": labels} if labels else {})

    def signal(self, part: PartName) -> str:
        if self.filter:
            return self._filtered(f"{part} signal", "waveform:signal", part=part)
        return self._cut(f"{part} signal", "split:signal", split=self._split, part=part)

    def rest(self) -> str:
        rest = replace(self.study.data.resolved_rest, interleaved=self.order == "interleaved")
        return self._filtered("rest", "waveform:rest", rest=plain(rest))

    def _filtered(self, what: str, step: str, **settings: Any) -> str:
        assert self.filter
        return self._cut(what, step, split=self._split, band_hz=self.filter.band_hz, **settings)

    def labels(self, part: PartName, target: str, shots: dict[str, Any] | None = None) -> str:
        wanted = plain(self.study.data.targets[target].resolved)
        settings = {"split": self._split, "part": part, "target": wanted, "shots": shots}
        return self._cut(f"{part} labels/{target}", "split:labels", **settings)

    def description(self) -> str:
        entries = {} if self.filter else self.study.data.targets
        series = {
            name: plain(each.resolved) for name, each in entries.items() if each.resolved.series
        }
        return self._cut("description", "describe:describe", split=self._split, targets=series)

    def dead_channels(self, signal: str) -> str:
        return self._add("dead channels", "dead:dead", {}, {"signal": signal})

    def _cut(self, what: str, step: str, **settings: Any) -> str:
        what = what.replace("calibration", "whole") if self.whole else what
        return self._add(what, step, settings, {"recording": self._recording})

    @cached_property
    def _recording(self) -> str:
        files, name = self.day.files, self.name
        if len(files) == 1:
            return self._read(files[0], name, link="")
        read = [self._read(file, f"{name}/{index}") for index, file in enumerate(files, 1)]
        names = [file.name for file in files]
        if len(set(names)) < len(names):
            names = [f"{each} (file {index})" for index, each in enumerate(names, 1)]
        return self.builder.add(
            f"recording/{name}",
            "join:join",
            job=("bin", self.builder.within(name)),
            link="",
            subject=self._paths,
            settings={"names": names},
            inputs={"recordings": read},
        )

    @property
    def _paths(self) -> str:
        return " and ".join(file.path for file in self.day.files if file.path) or self.name

    def _read(self, file: File, name: str, link: str | None = None) -> str:
        data, stored = self.study.data, f"file/{name}"
        if file.writer:
            settings = {"writer": file.writer, "settings": dict(file.settings)}
            stored = self.builder.add(
                stored,
                "simulate:simulate",
                job=("simulate", self.builder.within()),
                link=self.builder.word(file.name),
                settings=settings,
                calls=[file.writer],
            )
        else:
            stored = self.builder.add_file(stored, file.path)
        targets = [entry.resolved for entry in data.targets.values()]
        differentiated = series_of(targets, only_differentiated=True)
        bin_ms, opener = self.study.protocol.bin_ms, f"{module_for(file.name)}:open_file"
        # Another subject's electrodes have the same names, but are not the same.
        match = data.match or ("none" if data.transfer_to else None)
        reading = Reading(
            behaviour=series_of(targets),
            differentiated=() if data.joined_trials else differentiated,
            signal=data.signal,
            match=match,
            bin_ms=bin_ms,
        )
        return self.builder.add(
            f"recording/{name}",
            "read:read",
            job=("bin", self.builder.within(self.name)),
            link=link,
            subject=file.path or self.name,
            settings={"opener": opener, "reading": plain(reading)},
            inputs={"file": stored},
            calls=[opener],
        )

    def _add(self, what: str, step: str, settings: dict[str, Any], inputs: dict[str, Any]) -> str:
        builder = self.builder
        return builder.add(
            f"{what}/{self.name}",
            step,
            job=("split", builder.within("" if builder.rehearsal else self.name)),
            link=f"{builder.word(*what.split('/'))}.safetensors",
            subject=self.name if self.study.protocol.is_cross_subject else self._paths,
            settings=settings,
            inputs=inputs,
        )

    @cached_property
    def _shots(self) -> dict[str, Any] | None:
        """Every target is labelled on the same trials, which the first class target picks."""
        data, count = self.study.data, self.study.protocol.most_shots
        of_each = data.targets[data.class_targets[0]].resolved if data.class_targets else None
        return plain(Shots(count=count, of_each=of_each)) if count else None

    @cached_property
    def _split(self) -> dict[str, Any]:
        data, protocol = self.study.data, self.study.protocol
        marks = [mark for entry in data.targets.values() for mark in entry.annotations]
        return plain(
            Split(
                calibration=0 if self.whole else protocol.calibration,
                window=protocol.window,
                trials=({"annotation": marks} if marks else {}) | data.trials,
                joined_trials=data.joined_trials,
                order="random" if self.order == "random" else "time",
                inner=self.inner,
                online=protocol.kind == "online",
                trial_marks=protocol.kind == "online" and protocol.trial_marks,
                rate_hz=self.filter.rate_hz if self.filter else None,
            )
        )


def add_survey(
    study: Study, days: Sequence[DayTasks], folds: Sequence[Fold], builder: Builder
) -> str:
    sources = {index for fold in folds for index in fold.source}
    new = {index for fold in folds for index in fold.new}
    rows, stored = [], []
    for index, each in enumerate(days):
        roles = {"source": index in sources, "new": index in new}
        roles["validation"] = not any(roles.values())
        parts: list[PartName] = ["calibration", "test"]
        if not study.protocol.calibration:
            parts = parts[not roles["source"] : 1 + (roles["new"] or roles["validation"])]
        labels = {name: each.labels(parts[-1], name) for name in study.data.targets}
        classes = {
            name: [each.labels(part, name) for part in parts] for name in study.data.class_targets
        }
        stored.append(
            {"description": each.description(), "labels": labels, "classes": classes}
            | {part: each.signal(part) for part in parts}
        )
        rows.append(
            {
                "recording": each.name,
                "role": " and ".join(role for role, has in roles.items() if has),
                "date": str(each.day.date or ""),
                "simulated": any(file.writer for file in each.day.files),
            }
        )
    listed = {name: entry.classes for name, entry in study.data.targets.items()}
    settings: dict[str, Any] = {"rows": rows, "listed": listed, "shots": study.protocol.most_shots}
    settings["resampled"] = days[0].filter is not None
    job, inputs = ("survey", builder.within()), {"days": stored}
    return builder.add(
        "survey", "survey:validate", job=job, link="", settings=settings, inputs=inputs
    )
