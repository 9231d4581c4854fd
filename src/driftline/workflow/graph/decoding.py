"""The tasks that fit, adapt and apply one run's decoder for one target.

A multi-task run makes the same `fit` and `adapt` tasks for every target, so they are done once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from driftline.config.own_class import files_named
from driftline.config.own_method import UserMethod
from driftline.config.runs import Run
from driftline.config.schema import Study
from driftline.config.validation import plain
from driftline.methods.interface import Stage
from driftline.models.adaptation import model_for_new_day
from driftline.workflow.graph import costs
from driftline.workflow.graph.builder import ALL, Builder, rule_word
from driftline.workflow.graph.days import DayTasks

EMBEDDING_SECONDS = 1.0


class Decoded(NamedTuple):
    """The names of the tasks behind one run's predictions on one day."""

    day: DayTasks
    granted: dict[str, str]  # what the run had of this day
    model: list[str]  # its files; the last is the newest
    predictions: str
    is_new: bool = True  # to the model, which was adapted or refitted unless it is zero-shot

    def case(self, target: str) -> dict[str, Any]:
        return {"predictions": self.predictions, "labels": self.day.labels("test", target)}


@dataclass(frozen=True)
class RunTasks:
    """Adds the tasks of one run, for one target and one set of source days."""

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
        return self._fit("fit", self._source_inputs())

    def on_source_day(self, day: DayTasks) -> Decoded:
        """The unadapted model on the test part of a day that it was trained on."""
        if self.run.method.adapts_to_every_day or not any(day is each for each in self.trained_on):
            return self.on_new_day(day)
        return self._predict(day, day.granted("oracle", self.target), [self.fit()])._replace(
            is_new=False
        )

    def on_new_day(self, day: DayTasks) -> Decoded:
        granted = day.granted(self.run.access, self.target)
        model = model_for_new_day(
            self.run.adaptation,
            fitted=self.fit,
            refitted=lambda: self._fit("refit", [self._given(day, self.run.access)], day),
            adapted=lambda stage, so_far: self._adapt(stage, [*so_far], day),
        )
        return self._predict(day, granted, model)

    def _adapt(self, stage: Stage, model: list[str], day: DayTasks) -> str:
        if stage.serves_all_targets:
            days = [day, *self.trained_on] if stage.needs_source else [day]
            given, *source = (each.granted("unlabelled", "") for each in days)
            name = "/".join(["adapt", self.run.label, *self._from, day.name])
        else:
            given = self._given(day, self.run.access)
            source = self._source_inputs() if stage.needs_source else []
            name = self.task_name("adapt" if stage is self.run.adaptation else "read-out", day)
        where = self._model_place(day, "aligner" if stage.serves_all_targets else "")
        inputs = {"model": model, "day": given, "source": source}
        return self._train(
            name, stage, "adapt" if stage is self.run.adaptation else "", inputs, where
        )

    def probe(self, decoded: Decoded) -> dict[str, str]:
        if not (function := self.run.diagnostics.probe):
            return {}
        call = self._call(function, self.run.method.model)
        return {"probe": self._apply("probe", call, decoded.day, decoded.granted, decoded.model)}

    def embedding(self, decoded: Decoded) -> str | None:
        if not self.run.diagnostics.has_features or self._is_class:
            return None
        call = self._call(f"{self.run.method.model}.features", self.run.method.model)
        features = self._apply("features", call, decoded.day, decoded.granted, decoded.model)
        return self._embed(self.task_name("embedding", decoded.day), features)

    def diagnostics(self) -> dict[str, Any] | None:
        """Of the source model, on the test parts of the days that it was trained on."""
        if not self.study.protocol.calibration or self.study.protocol.is_cross_subject:
            return None
        if not (
            drawn := self._diagnostics([{"signal": d.signal("test")} for d in self.trained_on])
        ):
            return None
        return {"portrait": drawn, "embedding": self._embed(f"embedding/{drawn}", drawn)}

    def rest_diagnostics(self, people: Sequence[DayTasks]) -> dict[str, Any] | None:
        """Of the source model, on these people's test parts and the last one's rest."""
        days = [{"signal": each.signal("test")} for each in people]
        if not (drawn := self._diagnostics([*days[:-1], days[-1] | {"rest": people[-1].rest()}])):
            return None
        embeddings = {of: self._embed(f"{of}/{drawn}", drawn, of) for of in ("task", "subject")}
        labels = [each.labels("test", self.target) for each in people]
        return {"portrait": drawn, "labels": labels, **embeddings}

    def _diagnostics(self, days: list[dict[str, str]]) -> str | None:
        function, stage = self.run.diagnostics.figures, self.run.adaptation
        if not function or not isinstance(stage, Stage):
            return None
        call = self._call(function, self.run.method.model)
        call |= self._with_settings(stage, plain(self.run.adapt_settings))
        inputs = {"model": [self.fit()], "days": days}
        where = self._prediction_place("portrait", self.trained_on[-1])
        return self._add(self.task_name("portrait"), "diagnostics", call, inputs, **where)

    def _embed(self, name: str, features: str, of: str = "features") -> str:
        settings = {"every": 8 if self.builder.rehearsal else 1, "of": of}
        return self.builder.add(
            name,
            "embed:embed",
            job=("embed", self.builder.within("" if self.builder.rehearsal else self.target)),
            link=f"{self.builder.word(self.run.label, of)}.safetensors",
            settings=settings,
            inputs={"features": features},
            seconds=EMBEDDING_SECONDS,
        )

    def _predict(self, day: DayTasks, granted: dict[str, str], model: list[str]) -> Decoded:
        method = self.run.method
        by_trial = method.classifier and (self._is_class or not method.regressor)
        kind = str(method.classifier if by_trial else method.regressor)
        call = self._call(f"{kind}.{'classify' if by_trial else 'predict'}", kind)
        call |= {"by_trial": True} if by_trial else {}
        call |= {"target": self.target} if self.run.multi_task else {}
        return Decoded(day, granted, model, self._apply("predict", call, day, granted, model))

    def _apply(
        self,
        step: str,
        call: dict[str, Any],
        day: DayTasks,
        granted: dict[str, str],
        model: list[str],
    ) -> str:
        dead = {"dead": day.dead_channels(granted["signal"])} if "signal" in granted else {}
        inputs = {"model": model, "day": {"signal": day.signal("test")} | dead}
        seconds = self.study.seeds * costs.predicting_seconds(self.run)
        where = self._prediction_place(step, day)
        return self._add(self.task_name(step, day), step, call, inputs, seconds=seconds, **where)

    def _fit(self, what: str, source: list[dict[str, Any]], day: DayTasks | None = None) -> str:
        name, method = self.task_name(what, day), self.run.method
        inputs: dict[str, Any] = {"source": source}
        if start := method.fit.starts_from:
            # In a job of its own, since other runs may wait for it too.
            where = self._model_place(day, "start")
            inputs = inputs | {
                "model": [self._train(f"{name}/start", start, "start", inputs, where)]
            }
        return self._train(name, method.fit, "fit", inputs, self._model_place(day))

    def _train(
        self, name: str, stage: Stage, which: str, inputs: dict[str, Any], where: dict[str, Any]
    ) -> str:
        """`which` names the run's settings that the stage gets, if any."""
        method, runs = self.run.method, self.run.candidates or [self.run]
        options = [run.stage_settings.get(which, {}) for run in runs]
        # A stage in which the candidates do not differ need not wait for the choice.
        if chosen := any(each != options[0] for each in options):
            inputs = inputs | {"choice": self.choice}
        takes_device = stage.trains and (not isinstance(method, UserMethod) or method.takes_device)
        call = self._call(stage.function, method.model_for(stage) if inputs.get("model") else "")
        call |= {"device": self.study.device} if takes_device else {}
        call |= self._with_settings(stage, options if chosen else options[0])
        gpu = call["device"] == "cuda"
        scheduling: dict[str, Any] = {"gpu": gpu, "resumes": stage.trains}
        if stage.trains:
            slowest = max(costs.training_seconds(self.run, stage, each, gpu) for each in options)
            scheduling["seconds"] = self.study.seeds * slowest
            scheduling["grows"] = costs.grows_with_data(options[0])
        # A tuned run waits for its candidates, so it cannot be in their stack.
        if stage.stacks is not None and not self.choice and self.study.cases_in_a_stack > 1:
            fixed = {key: value for key, value in options[0].items() if key not in stage.stacks}
            scheduling["stacks_with"] = call | {"settings": fixed}, self.study.cases_in_a_stack
        return self._add(name, "train", call, inputs, **where, **scheduling)

    def _add(
        self, name: str, step: str, call: dict[str, Any], inputs: dict[str, Any], **scheduling: Any
    ) -> str:
        calls = [call[role] for role in ("function", "model", "settings_class") if call.get(role)]
        runs = self.run.candidates or [self.run]
        # A user's class and an EEG backbone are loaded by the name in this setting.
        calls += sorted({getattr(run.fit_settings, "definition", "") for run in runs} - {""})
        step, settings = f"decode:{step}", {"call": call}
        if isinstance(method := self.run.method, UserMethod):
            reads = files_named([plain(run.fit_settings) for run in runs], Path(method.folder))
            scheduling |= {"root": method.root, "folder": method.folder, "reads": reads}
        return self.builder.add(
            name, step, settings=settings, inputs=inputs, calls=calls, **scheduling
        )

    def _call(self, function: str, model: str) -> dict[str, Any]:
        """`model` is the class of the one that the function is given, if any."""
        return {"function": function, "model": model, "seeds": self.study.seeds, "device": "cpu"}

    def _with_settings(self, stage: Stage, values: Any) -> dict[str, Any]:
        kind = self.run.method.settings_for(stage)
        return {"settings_class": f"{kind.__module__}:{kind.__qualname__}", "settings": values}

    def _source_inputs(self) -> list[dict[str, Any]]:
        with_rest = "rest" in self.run.method.adapt
        return [
            self._given(day, "oracle") | ({"rest": day.rest()} if with_rest else {})
            for day in self.trained_on
        ]

    def _given(self, day: DayTasks, access: str) -> dict[str, Any]:
        return (
            day.granted_for_all(access) if self.run.multi_task else day.granted(access, self.target)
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

    def _model_place(self, day: DayTasks | None, role: str = "") -> dict[str, Any]:
        """The job and link of a model for a new day or, without one, for the source."""
        word, method = self.builder.word, rule_word(self.run.name)
        is_shared = self.builder.rehearsal or not self._for or role == "aligner"
        target = word("all-targets" if is_shared else self.target, role)
        if not day:
            return {"job": (f"fit_{method}", self._variant(*self._from), target), "link": ""}
        job = f"adapt_{method}", self._variant(*self._from), target
        return {"job": job, "day": day.name, "link": f"{word(day.name)}.safetensors"}

    def _prediction_place(self, step: str, day: DayTasks) -> dict[str, Any]:
        link = self.builder.word(self.target, *self._from, day.name, step * (step != "predict"))
        job = "predict", rule_word(self.run.name), self._variant()
        return {"job": job, "day": day.name, "link": f"{link}.safetensors"}

    def _variant(self, *more: str) -> str:
        """A tuned run waits for its candidates' jobs, so it can never share one."""
        if self.builder.rehearsal:
            tuned = "tuned" if self.choice else ""
            return self.builder.within(tuned) if self.study.tune else ALL
        notes = self.run.label.removeprefix(self.run.name).strip(" ()")
        return self.builder.within(notes or "default", *more)

    @property
    def _from(self) -> tuple[str, ...]:
        return (self.fold,) if self.fold else ()
