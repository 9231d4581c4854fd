"""A study's list of methods becomes runs: one method, variant and access class each."""

import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

from driftline.config.own_class import check_unambiguous
from driftline.config.own_method import UserMethod, own_method
from driftline.config.schema import Family, Named, RunOptions, Study
from driftline.config.validation import keys_of, parse, plain
from driftline.errors import InputError, about, choices
from driftline.methods.diagnostics import DIAGNOSTICS, Diagnostics
from driftline.methods.interface import Method, OnNewDay, Stage
from driftline.methods.registry import REGISTRY, load_method
from driftline.protocols.access import ACCESS
from driftline.protocols.settings import Order
from driftline.settings import Settings
from driftline.settings.preprocessing import Filtered, Gaussian, Smoothed

REHEARSED_VALUES = 2
UNADAPTED = "unadapted"
Given = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Run:
    """One method with its variant, access class and resolved settings."""

    name: str
    variant: str
    access: str
    split: Order
    training_days: int | None
    multi_task: bool
    method: Method
    start_settings: Settings  # of the fit that it starts from, if any
    fit_settings: Settings
    adapt_settings: Settings
    reads_ahead: bool
    offline: bool
    # Listed and tuned runs are compared with each other; variants and sweeps, with their base.
    kind: Literal["listed", "tuned", "variant", "sweep"] = "listed"
    base: str = ""  # a label
    changes: Given = field(default_factory=dict)  # from the base
    candidates: Sequence["Run"] = ()  # of a tuned run

    @property
    def adaptation(self) -> Stage | OnNewDay:
        return self.method.adapt[self.access]

    @cached_property
    def stage_settings(self) -> dict[str, Any]:
        """Plain values, under `start`, `fit` and `adapt`."""
        return {
            "start": plain(self.start_settings),
            "fit": plain(self.fit_settings),
            "adapt": plain(self.adapt_settings),
        }

    @property
    def diagnostics(self) -> Diagnostics:
        return DIAGNOSTICS.get(self.name, Diagnostics())

    @property
    def filter(self) -> Filtered | None:
        if not isinstance(own := self.fit_settings, Filtered):
            return None
        return Filtered(band_hz=own.band_hz, rate_hz=own.rate_hz)

    @property
    def is_shown(self) -> bool:
        """In the figures of one day's decoding, which all show the same bins."""
        return self.kind in ("listed", "tuned") and self.split == "time"

    @property
    def identity(self) -> dict[str, str]:
        return {"method": self.name, "variant": self.variant, "access": self.access}

    @property
    def label(self) -> str:
        notes = [self.variant] if self.variant != "default" else []
        is_implied = self.access == next(iter(self.method.adapt)) or "access" in self.changes
        notes += [] if is_implied else [self.access]
        return f"{self.name} ({', '.join(notes)})" if notes else self.name


def resolve_runs(study: Study, only: Sequence[str] = (), rehearse: bool = False) -> list[Run]:
    """The study's runs, or those of the methods in `only`, with defaults where it lacks one."""
    entries = [item for entry in study.methods for item in entry.items()]
    own = _own_methods(entries, Path(study.folder))
    names = [*REGISTRY, *own]
    if only := [name.lower() for name in only]:
        for name in set(only) - {*names}:
            raise InputError(f"--methods: unknown method '{name}'. {choices(name, names)}")
        absent = [name for name in dict.fromkeys(only) if name not in dict(entries)]
        entries = [entry for entry in entries if entry[0] in only] + [(name, {}) for name in absent]
    if study.settings:
        methods = *map(load_method, REGISTRY), *own.values()
        _check_keys(study.settings, set().union(*map(_keys, methods)), "settings")
    runs: list[Run] = []
    for name, given in entries:
        if name not in names:
            raise InputError(
                f"methods: unknown method '{name}'. {choices(name, names)} Or give it a `class`."
            )
        entry = _Entry(name, own.get(name) or load_method(name), study, rehearse)
        runs += entry.runs({key: value for key, value in given.items() if key != "class"})
    for label, count in Counter(run.label for run in runs).items():
        if count > 1:
            raise InputError(f"methods: {label} is listed twice. Remove one, or name a `variant`.")
    return sorted(runs, key=lambda run: run.kind == "tuned")


def _own_methods(entries: Sequence[tuple[str, Given]], folder: Path) -> dict[str, UserMethod]:
    locations: dict[str, object] = {}
    methods = {}
    for name, given in (entry for entry in entries if "class" in entry[1]):
        location = given["class"]
        parse(Named, {"name": name}, ("methods", name))
        with about(f"methods.{name}.class"):
            if name in (*REGISTRY, "ensemble") or locations.setdefault(name, location) != location:
                raise InputError(f"'{name}' is another method's name. Give this one its own.")
            methods[name] = own_method(given, folder)
    for name, method in methods.items():
        with about(f"methods.{name}.class"):
            check_unambiguous(method.definition, method.root)
    return methods


class _Entry:
    def __init__(self, name: str, method: Method, study: Study, rehearse: bool) -> None:
        self.name, self.method, self.study, self.rehearse = name, method, study, rehearse

    def runs(self, entry: Given) -> Iterator[Run]:
        where, own = ("methods", self.name), _keys(self.method)
        _check_keys(entry, own | keys_of(RunOptions) | keys_of(Family), ".".join(where))
        family = parse(Family, {key: entry[key] for key in keys_of(Family) & entry.keys()}, where)
        given = {key: value for key, value in entry.items() if key not in keys_of(Family)}
        _check_keys(family.sweep, own | {"training_days"}, f"methods.{self.name}.sweep")
        _check_keys(family.search, own, f"methods.{self.name}.search")
        bases = self._resolve(given, where)
        yield from bases
        yield from self._unadapted(bases, given, where)

        for name, changes in family.variants.items():
            at: Sequence[str] = (*where, "variants", name)
            _check_keys(changes, own | {"split", "training_days", "single_task"}, ".".join(at))
            yield from self._changed(bases, given, changes, at, "variant", name)
        for key, values in family.sweep.items():
            for value in values[: REHEARSED_VALUES if self.rehearse else None]:
                name = f"{key}={value if isinstance(value, str) else json.dumps(value)}"
                name = name.replace('"', "")
                at = (*where, "sweep")
                yield from self._changed(bases, given, {key: value}, at, "sweep", name)
        if self.study.tune:
            yield from self._tuned(bases, given, family.search, self.study.tune.budget)
        elif family.search:
            raise InputError(
                f"methods.{self.name}.search: nothing is searched without `tune`. Add it."
            )

    def _unadapted(self, bases: list[Run], given: Given, where: Sequence[str]) -> Iterator[Run]:
        """Beside a run that adapts to rest, its model as it was: the gain is the difference."""
        by_access, changes = {run.access: run for run in bases}, {"access": "zero-shot"}
        if "rest" in by_access and "zero-shot" in self.method.adapt.keys() - by_access:
            base = by_access["rest"]
            (run,) = self._resolve(given | changes | {"split": "time"}, where)
            variant = _variant(base, UNADAPTED)
            yield replace(run, variant=variant, kind="variant", base=base.label, changes=changes)

    def _tuned(self, bases: list[Run], given: Given, search: Given, budget: int) -> Iterator[Run]:
        """The entry as it stands, then a seeded draw from the grid."""
        grid = search or self.method.search
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        random.Random(0).shuffle(points)
        where = ("methods", self.name, "search")
        for base in bases:
            candidates = [base]
            for point in points:
                if len(candidates) == (min(budget, REHEARSED_VALUES) if self.rehearse else budget):
                    break
                name = f"candidate {len(candidates)}"
                (run,) = self._changed([base], given, point, where, "variant", name)
                if all(_settings(run) != _settings(other) for other in candidates):
                    candidates.append(run)
            if len(candidates) == 1 and not self.rehearse:
                raise InputError(
                    f"methods.{self.name}.search: it has nothing new to try. Add values."
                )
            yield replace(
                base,
                variant=_variant(base, "tuned"),
                kind="tuned",
                base=base.label,
                candidates=candidates,
                offline=any(run.offline for run in candidates),  # Any may be chosen.
            )

    def _changed(
        self,
        bases: list[Run],
        given: Given,
        changes: Given,
        where: Sequence[str],
        kind: Literal["variant", "sweep"],
        name: str,
    ) -> Iterator[Run]:
        for base in bases:
            (run,) = self._resolve(given | changes | {"access": base.access}, where)
            variant = _variant(base, name)
            yield replace(run, variant=variant, kind=kind, base=base.label, changes=changes)

    def _resolve(self, given: Given, where: Sequence[str]) -> list[Run]:
        study, method = self.study, self.method
        # A user's class may mean something else by that word.
        smoothing = study.protocol.smoothing if _smooths(method) else None
        given = ({"smoothing": plain(smoothing)} if smoothing else {}) | study.settings | given
        given = {**method.defaults, **{k: v for k, v in given.items() if k not in method.fixed}}

        def settings(kind: Any) -> Any:
            """A setting goes to every stage that has one of that name."""
            parsed = parse(kind, {key: given[key] for key in keys_of(kind) & given.keys()}, where)
            tiny = {
                f.name: f.metadata["rehearsal"] for f in fields(kind) if "rehearsal" in f.metadata
            }
            return replace(parsed, **tiny) if self.rehearse else parsed

        options, fit_settings = settings(RunOptions), settings(method.fit.settings)
        centred = isinstance(getattr(fit_settings, "smoothing", None), Gaussian)
        reads_ahead = centred or not method.causal
        if study.protocol.kind == "online":
            _check_online(reads_ahead, options.split, ".".join(where))
        runs, start = [], method.fit.starts_from
        for access in options.access or [next(iter(method.adapt))]:
            _check_access(access, self.name, method, study)
            _check_rest(access, options.split, ".".join(where), method, study)
            stage = method.adapt[access]
            adapt_kind = stage.settings if isinstance(stage, Stage) else Settings
            runs.append(
                Run(
                    name=self.name,
                    variant=options.variant,
                    access=access,
                    split=options.split,
                    training_days=options.training_days,
                    multi_task=method.multi_task and not options.single_task,
                    method=method,
                    start_settings=settings(start.settings if start else Settings),
                    fit_settings=fit_settings,
                    adapt_settings=settings(adapt_kind),
                    reads_ahead=reads_ahead,
                    offline=study.data.offline or reads_ahead,
                )
            )
        return runs


def _variant(base: Run, name: str) -> str:
    return name if base.variant == "default" else f"{base.variant} {name}"


def _settings(run: Run) -> tuple[Settings, ...]:
    return run.start_settings, run.fit_settings, run.adapt_settings


def _smooths(method: Method) -> bool:
    return not isinstance(method, UserMethod) or issubclass(method.fit.settings, Smoothed)


def _keys(method: Method) -> set[str]:
    return {key for stage in method.stages for key in keys_of(stage.settings)} - {*method.fixed}


def _check_keys(given: Given, known: set[str], where: str) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"{where}.{key}: unknown key. {choices(key, known)}")


def _check_online(reads_ahead: bool, split: Order, where: str) -> None:
    if reads_ahead:
        raise InputError(
            f"{where}: it reads future bins, which the online protocol forbids. Use exponential "
            "smoothing and causal methods, or protocol.kind: cross-day."
        )
    if split != "time":
        raise InputError(f"{where}.split: the online protocol splits in time order. Remove it.")


def _check_rest(access: str, split: Order, where: str, method: Method, study: Study) -> None:
    if "rest" in method.adapt and not study.data.rest:
        raise InputError(
            f"{where}: it needs to know when people rest. Set data.rest to an annotation, as in "
            "T0, or to a window, as in {from: start_time, to: cue_time}."
        )
    if split == "interleaved" and access != "rest":
        raise InputError(f"{where}.split: only `rest` access can be interleaved. Remove it.")


def _check_access(access: str, name: str, method: Method, study: Study) -> None:
    where = f"methods.{name}.access"
    if access not in method.adapt:
        raise InputError(f"{where}: '{access}' is not supported. {choices(access, method.adapt)}")
    if ACCESS[access].signal and not study.protocol.calibration:
        raise InputError(
            f"{where}: '{access}' needs a calibration part. Set protocol.calibration above 0."
        )
    if ACCESS[access].labels == "shots" and not study.protocol.shots:
        raise InputError(f"{where}: '{access}' needs a number of trials. Set protocol.shots.")
