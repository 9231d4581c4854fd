"""The tasks that fit, adapt and apply one run's decoder for one target.

A multi-task run makes the same `fit` and `adapt` tasks for every target, so they are done once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from driftline.methods.interface import OnNewDay, Stage
from driftline.study.builder import TUNED, Builder
from driftline.study.days import DayTasks
from driftline.study.own_class import files_named
from driftline.study.runs import Run
from driftline.study.schema import Study
from driftline.study.validation import plain

SLOW_SECONDS = 20  # A prediction that takes longer has a job of its own.


class Decoded(NamedTuple):
    day: DayTasks
    handed: dict[str, str]  # what the run had of this day
    model: list[str]  # its pieces; the last is the newest
    predictions: str
    job: tuple[str, ...]
    is_new: bool = True  # to the model, which was adapted or refitted unless it is zero-shot

    def case(self, target: str) -> dict[str, Any]:
        return {"predictions": self.predictions, "labels": self.day.labels("test", target)}


@dataclass(frozen=True)
class Decoder:
    run: Run
    target: str
    source: Sequence[DayTasks]
    study: Study
    builder: Builder
    fold: str = ""  # If the study has other sources, names must say which this is.
    choice: str = ""  # the task that picks among a tuned run's candidates

    @property
    def source_names(self) -> str:
        return "+".join(day.name for day in self.source)

    def fit(self) -> str:
        job = ["fit", *self._who, *self._for]
        job += self._from if self.run.method.fit.trains else ()
        return self._fit("fit", self._source_inputs(), job)

    def on_source_day(self, day: DayTasks) -> Decoded:
        """The unadapted model on the test part of a day that it was trained on."""
        if self.run.method.adapts_to_every_day or not any(day is each for each in self.trained_on):
            return self.on_new_day(day)
        handed = day.handed("oracle", self.target)
        return self._predict(day, handed, [self.fit()], self._job())._replace(is_new=False)

    def on_new_day(self, day: DayTasks) -> Decoded:
        handed, stage = day.handed(self.run.access, self.target), self.run.adaptation
        given = self._given(day, self.run.access)
        if stage is OnNewDay.KEEP:
            return self._predict(day, handed, [self.fit()], self._job())
        if stage is OnNewDay.REFIT:
            job = self._job(day if self.run.method.fit.trains else None)
            return self._predict(day, handed, [self._fit("refit", [given], job, day)], job)
        if stage.serves_all_targets:
            pieces = [self.fit(), self._align(stage, day)]
            if stage.read_out:
                pieces.append(self._read_out(stage.read_out, pieces, day, given))
            return self._predict(day, handed, pieces, self._job())
        job = self._job(day if stage.trains else None)
        source = self._source_inputs() if stage.needs_source else []
        inputs = {"model": [self.fit()], "day": given, "source": source}
        model = self._train(self.task_name("adapt", day), stage, "adapt_settings", inputs, job)
        return self._predict(day, handed, [model], job)

    def _align(self, stage: Stage, day: DayTasks) -> str:
        source = [each.handed("unlabelled", "") for each in self.trained_on if stage.needs_source]
        inputs = {"model": [], "day": day.handed("unlabelled", ""), "source": source}
        words = [*self._who, *self._from, day.name]
        name = "/".join(["adapt", *words])
        return self._train(name, stage, "adapt_settings", inputs, ["decode", *words])

    def _read_out(self, function: str, pieces: list[str], day: DayTasks, given: Any) -> str:
        call = self._call(function) | _with_settings(Stage(function), {})
        inputs = {"model": [*pieces], "day": given, "source": []}
        return self._add(self.task_name("read-out", day), "train", call, inputs, self._job())

    def probe(self, decoded: Decoded) -> dict[str, str]:
        if not self.run.method.probe:
            return {}
        call = self._call(self.run.method.probe)
        return {"probe": self._apply_again("probe", call, decoded)}

    def embedding(self, decoded: Decoded) -> str | None:
        if not self.run.method.features or self._is_class:
            return None
        call = self._call(self.run.method.features)
        features = self._apply_again("features", call, decoded)
        return self._embed(self.task_name("embedding", decoded.day), features)

    def portrait(self) -> dict[str, Any] | None:
        """Of the source model, on the test parts of the days that it was trained on."""
        if not self.study.protocol.calibration or self.study.protocol.is_cross_subject:
            return None
        if not (drawn := self._portrait([{"signal": d.signal("test")} for d in self.trained_on])):
            return None
        return {"portrait": drawn, "embedding": self._embed(f"embedding/{drawn}", drawn)}

    def rest_portrait(self, people: Sequence[DayTasks]) -> dict[str, Any] | None:
        """Of the source model, on these people's test parts and the last one's rest."""
        days = [{"signal": each.signal("test")} for each in people]
        if not (drawn := self._portrait([*days[:-1], days[-1] | {"rest": people[-1].rest()}])):
            return None
        embeddings = {of: self._embed(f"{of}/{drawn}", drawn, of) for of in ("task", "subject")}
        labels = [each.labels("test", self.target) for each in people]
        return {"portrait": drawn, "labels": labels, **embeddings}

    def _portrait(self, days: list[dict[str, str]]) -> str | None:
        function, stage = self.run.method.portrait, self.run.adaptation
        if not function or not isinstance(stage, Stage):
            return None
        call = self._call(function) | _with_settings(stage, plain(self.run.adapt_settings))
        inputs = {"model": [self.fit()], "days": days}
        return self._add(self.task_name("portrait"), "portrait", call, inputs, self._job())

    def _embed(self, name: str, features: str, of: str = "features") -> str:
        settings = {"every": 8 if self.builder.rehearsal else 1, "of": of}
        job = ("embed", self.target)
        inputs = {"features": features}
        return self.builder.add(name, "embed:embed", job=job, settings=settings, inputs=inputs)

    def _predict(
        self, day: DayTasks, handed: dict[str, str], model: list[str], job: tuple[str, ...]
    ) -> Decoded:
        method = self.run.method
        by_trial = method.classify and (self._is_class or not method.predict)
        call = self._call(str(method.classify if by_trial else method.predict))
        call |= {"by_trial": True} if by_trial else {}
        call |= {"target": self.target} if self.run.multi_task else {}
        predictions = self._apply("predict", call, day, handed, model, job)
        return Decoded(day, handed, model, predictions, job)

    def _apply_again(self, step: str, call: dict[str, Any], decoded: Decoded) -> str:
        return self._apply(step, call, decoded.day, decoded.handed, decoded.model, decoded.job)

    def _apply(
        self,
        step: str,
        call: dict[str, Any],
        day: DayTasks,
        handed: dict[str, str],
        model: list[str],
        job: Sequence[str],
    ) -> str:
        dead = {"dead": day.dead_channels(handed["signal"])} if "signal" in handed else {}
        inputs = {"model": model, "day": {"signal": day.signal("test")} | dead}
        seconds = self.study.seeds * self.run.method.predict_seconds(self.run.fit_settings)
        if seconds > SLOW_SECONDS and job == self._job():
            job = self._job(day)
        return self._add(self.task_name(step, day), step, call, inputs, job, seconds=seconds)

    def _fit(
        self,
        what: str,
        source: list[dict[str, Any]],
        job: Sequence[str],
        day: DayTasks | None = None,
    ) -> str:
        name, method, inputs = self.task_name(what, day), self.run.method, {"source": source}
        if start := method.starts_from:
            # In a job of its own, since other runs may wait for it too.
            first = self._train(f"{name}/start", start, "start_settings", inputs, [*job, "start"])
            return self._train(name, method.fit, "fit_settings", inputs | {"model": [first]}, job)
        return self._train(name, method.fit, "fit_settings", inputs, job)

    def _train(
        self, name: str, stage: Stage, which: str, inputs: dict[str, Any], job: Sequence[str]
    ) -> str:
        options = [plain(getattr(run, which)) for run in self.run.candidates or [self.run]]
        # A stage in which the candidates do not differ need not wait for the choice.
        if chosen := any(each != options[0] for each in options):
            inputs = inputs | {"choice": self.choice}
        call = self._call(
            stage.function, self.study.device if stage.trains and stage.on_gpu else "cpu"
        )
        call |= _with_settings(stage, options if chosen else options[0])
        scheduling: dict[str, Any] = {"gpu": call["device"] == "cuda", "resumes": stage.trains}
        if stage.trains:
            scheduling["seconds"] = self.study.seeds * stage.seconds_with(options)
        # A tuned run waits for its candidates, so it cannot be in their stack.
        if stage.stacks is not None and not self.choice and self.study.cases_in_a_stack > 1:
            fixed = {key: value for key, value in options[0].items() if key not in stage.stacks}
            scheduling["stacks_with"] = call | {"settings": fixed}, self.study.cases_in_a_stack
        return self._add(name, "train", call, inputs, job, **scheduling)

    def _add(
        self,
        name: str,
        step: str,
        call: dict[str, Any],
        inputs: dict[str, Any],
        job: Sequence[str],
        **scheduling: Any,
    ) -> str:
        calls = [call[role] for role in ("function", "settings_class") if role in call]
        runs = self.run.candidates or [self.run]
        calls += sorted({each for run in runs for each in run.method.loads(run.fit_settings)})
        step, settings = f"decode:{step}", {"call": call}
        if (method := self.run.method).root:
            reads = files_named([plain(run.fit_settings) for run in runs], Path(method.folder))
            scheduling |= {"root": method.root, "folder": method.folder, "reads": reads}
        return self.builder.add(
            name, step, job=job, settings=settings, inputs=inputs, calls=calls, **scheduling
        )

    def _call(self, function: str, device: str = "cpu") -> dict[str, Any]:
        return {"function": function, "seeds": self.study.seeds, "device": device}

    def _source_inputs(self) -> list[dict[str, Any]]:
        with_rest = "rest" in self.run.method.adapt
        return [
            self._given(day, "oracle") | ({"rest": day.rest()} if with_rest else {})
            for day in self.trained_on
        ]

    def _given(self, day: DayTasks, access: str) -> dict[str, Any]:
        return (
            day.handed_for_all(access) if self.run.multi_task else day.handed(access, self.target)
        )

    @property
    def _is_class(self) -> bool:
        return self.target in self.study.data.class_targets

    @property
    def _for(self) -> tuple[str, ...]:
        """A tuned run's choice, and so its model, is one target's."""
        return () if self.run.multi_task and not self.choice else (self.target,)

    @property
    def trained_on(self) -> Sequence[DayTasks]:
        return self.source[-(self.run.training_days or len(self.source)) :]

    def task_name(self, what: str, day: DayTasks | None = None) -> str:
        target = self._for if what in ("fit", "refit", "adapt", "portrait") else [self.target]
        return "/".join([what, self.run.label, *target, *self._from, *([day.name] if day else [])])

    def _job(self, day: DayTasks | None = None) -> tuple[str, ...]:
        """Starting a job costs seconds, so only a slow day gets one to itself."""
        if day:
            return ("decode", *self._who, *self._for, *self._from, day.name)
        return ("decode", *self._who[1:], *self._for)

    @property
    def _who(self) -> tuple[str, ...]:
        return (self.run.label, TUNED) if self.choice else (self.run.label,)

    @property
    def _from(self) -> tuple[str, ...]:
        return (self.fold,) if self.fold else ()


def _with_settings(stage: Stage, values: Any) -> dict[str, Any]:
    kind = dict if stage.plain else stage.settings
    return {"settings_class": f"{kind.__module__}:{kind.__qualname__}", "settings": values}
