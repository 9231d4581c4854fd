"""A run's stages, called as a study's tasks would call them, but without the store."""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any

from pydantic import TypeAdapter

from driftline.bundle import Bundle
from driftline.context import Context
from driftline.methods.interface import Method, Stage
from driftline.models.adaptation import model_for_new_day
from driftline.models.storage import from_bundle, to_bundle
from driftline.part import Part


@dataclass(frozen=True)
class Stages:
    """One serves a single new day, since it keeps what that day's targets share."""

    method: Method
    access: str
    settings: dict[str, Any]  # plain values, under `start`, `fit` and `adapt`
    _shared: list[Bundle] = field(default_factory=list)

    def fit(self, source: Sequence[Part], context: Context) -> Bundle:
        fit, start = self.method.fit, self.method.fit.starts_from
        first = [self._call(start, self.settings["start"], [], source, context)] if start else []
        return self._call(fit, self.settings["fit"], first, source, context)

    def adapt(self, model: Bundle, day: Part, source: Sequence[Part], context: Context) -> Bundle:
        """`day` has only the labels that the access class grants."""
        adaptation = self.method.adapt[self.access]

        def adapted(stage: Stage, so_far: list[Bundle]) -> Bundle:
            if stage.serves_all_targets and self._shared:
                return self._shared[0]
            days = [day, *source] if stage.needs_source else [day]
            if stage.serves_all_targets:
                days = [replace(each, labels=None, classes=None, targets={}) for each in days]
            values = self.settings["adapt"] if stage is adaptation else {}
            result = self._call(
                stage, values, so_far, days[0], replace(context, source=(*days[1:],))
            )
            if stage.serves_all_targets:
                self._shared.append(result)
            return result

        results = model_for_new_day(
            adaptation,
            fitted=lambda: model,
            refitted=lambda: self.fit([day], context),
            adapted=adapted,
        )
        return reduce(or_, results)

    def _call(
        self, stage: Stage, values: Any, so_far: list[Bundle], data: object, context: Context
    ) -> Bundle:
        model = [from_bundle(self.method.model_for(stage), reduce(or_, so_far))] if so_far else []
        settings: Any = TypeAdapter(self.method.settings_for(stage)).validate_python(values)
        return to_bundle(pkgutil.resolve_name(stage.function)(*model, data, settings, context))
