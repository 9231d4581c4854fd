"""A run's stages, called as a study's tasks would call them, but without the store."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from driftline.bundle import Bundle
from driftline.config.runs import Run
from driftline.config.validation import parse, plain
from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.part import Part
from driftline.training.context import Context


@dataclass(frozen=True)
class Stages:
    method: Method
    access: str
    settings: dict[str, Any]  # plain values, under `start`, `fit` and `adapt`

    @classmethod
    def of(cls, run: Run) -> "Stages":
        each = {"start": run.start_settings, "fit": run.fit_settings, "adapt": run.adapt_settings}
        return cls(run.method, run.access, {name: plain(own) for name, own in each.items()})

    def fit(self, source: Sequence[Part], context: Context) -> Bundle:
        start = self.method.starts_from
        first = [_call(start, self.settings["start"], context, source)] if start else []
        return _call(self.method.fit, self.settings["fit"], context, *first, source)

    def for_all_targets(self, day: Part, source: Sequence[Part], context: Context) -> Bundle:
        """What adaptation does once, if anything. It sees no label."""
        stage = self.method.adapt[self.access]
        if not isinstance(stage, Stage) or not stage.serves_all_targets:
            return Bundle()
        day, *source = (replace(p, labels=None, classes=None, targets={}) for p in (day, *source))
        return _call(stage, self.settings["adapt"], replace(context, source=tuple(source)), day)

    def adapt(
        self, model: Bundle, shared: Bundle, day: Part, source: Sequence[Part], context: Context
    ) -> Bundle:
        """`shared` is from `for_all_targets`, and `day` has only the labels that access grants."""
        stage = self.method.adapt[self.access]
        if isinstance(stage, OnNewDay):
            return model if stage is OnNewDay.KEEP else self.fit([day], context)
        if not stage.serves_all_targets:
            context = replace(context, source=tuple(source) if stage.needs_source else ())
            return _call(stage, self.settings["adapt"], context, model, day)
        model |= shared
        if stage.read_out:
            model |= _call(Stage(stage.read_out), {}, context, model, day)
        return model


def _call(stage: Stage, values: dict[str, Any], context: Context, *given: object) -> Bundle:
    settings = values if stage.plain else parse(stage.settings, values)
    return pkgutil.resolve_name(stage.function)(*given, settings, context)
