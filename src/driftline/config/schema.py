"""The vocabulary of a study file. docs/studies.md explains each key."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, WrapValidator

from driftline.config.validation import parse
from driftline.protocols.folds import SourceDays
from driftline.protocols.settings import Order, Rest, Target, Window
from driftline.recordings.settings import Match
from driftline.settings import POSITIVE, SHARE, Settings
from driftline.settings.preprocessing import BY_KIND, Smoothing
from driftline.sources.grouping import Group
from driftline.sources.registry import load_data_source


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _with_settings(value: Any) -> Any:
    """`name` is short for `{name: {}}`."""
    if isinstance(value, dict) and len(value) != 1:
        raise ValueError(
            f"expected one name, but found {list(value)}. Write `name: {{setting: value}}`, "
            "and start each method with its own dash"
        )
    return {value: {}} if isinstance(value, str) else value


def _as_data_source(value: Any) -> Any:
    return value and _with_settings(value)


def _with_data_source_defaults(data: Any) -> Any:
    if not isinstance(data, dict) or not isinstance(data.get("source") or None, str | dict):
        return data
    ((name, given),) = _with_settings(data["source"]).items()
    data_source = load_data_source(name)
    settings = parse(data_source.settings, given, ("data", "source", name))
    return {**data_source.defaults(settings), **data}


def _as_source_days(value: Any) -> Any:
    if isinstance(value, list):
        return {"named": value}
    if not isinstance(value, str | int):
        return value
    if (word := str(value).lower()) in ("rolling", "pairs"):
        return {word: "all"}
    return {"first": value} if word.lstrip("-").replace(".", "").isdigit() else {"named": [value]}


def _count_or_names(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return value
    if isinstance(value, list | dict) or str(value).startswith("-"):
        raise ValueError("give a number of days, or their names")
    return int(value) if str(value).isdecimal() else [value]


def _members(labels: list[str]) -> list[str]:
    if not 2 <= len(labels) <= 4:  # The grid of weights grows tenfold with each.
        raise ValueError("list two to four runs. A label with a comma needs quotes")
    return labels


def _switched(value: Any) -> Any:
    switches: dict[str, Any] = {"true": {}, "false": None}
    return switches.get(str(value).lower(), value)


def _as_series(value: Any) -> Any:
    return {"series": value} if isinstance(value, str) else value


def _window_or_names(value: Any, either: Callable[[Any], Any]) -> Any:
    """A window is parsed apart, so that a fault in it is not reported as one of a list's."""
    if isinstance(value, dict):
        return parse(Window, value, ("data", "rest"))
    return either(value)


def _as_date(value: Any) -> date:
    for kind in date, datetime:
        with suppress(ValueError):
            return kind.fromisoformat(str(value))
    raise ValueError(f"'{value}' is no date. Write it as in 2012-09-05, or 2012-09-05 14:30")


def _file_name(name: str) -> str:
    if not name[:1].isalnum() or len(name) > 64 or not name.isprintable() or {"/", "\\"} & {*name}:
        raise ValueError(
            "a name must start with a letter or digit, and have no slash and at most 64 characters"
        )
    return name


Name = Annotated[str, AfterValidator(_file_name)]
Texts = Annotated[list[str], BeforeValidator(_listed)]
Entry = Annotated[dict[str, dict[str, Any]], BeforeValidator(_with_settings)]
Members = Annotated[Texts, AfterValidator(_members)]
NOT_EMPTY = {"min_length": 1}
LARGEST_GRID = 100_000
STACK_ON_A_GPU = 128


@dataclass(frozen=True, kw_only=True)
class Named(Settings):
    name: Name

    def __post_init__(self) -> None:
        if self.name.lower() == "store":
            raise ValueError("the name 'store' is taken by the store; choose another `name`")


@dataclass(frozen=True, kw_only=True)
class Collection(Named):
    studies: Texts = field(metadata=NOT_EMPTY)  # their files


@dataclass(frozen=True, kw_only=True)
class Datasets(Settings):
    datasets: dict[Name, dict[str, Any]] = field(metadata=NOT_EMPTY)


@dataclass(frozen=True, kw_only=True)
class TargetEntry(Settings):
    series: str | None = None
    derivative_of: str | None = None
    trial_column: str | None = None
    classes: Texts = field(default_factory=list)
    annotations: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.classes and not self.trial_column:
            raise ValueError("`classes` goes with `trial_column`")
        if sum(map(bool, vars(self).values())) != 1 + bool(self.classes):
            raise ValueError(
                "give the name of a series, or `derivative_of`, `trial_column` or `annotations`"
            )

    @property
    def resolved(self) -> Target:
        return Target(
            series=self.series or self.derivative_of or "",
            derivative=bool(self.derivative_of),
            column="annotation" if self.annotations else self.trial_column or "",
            classes=self.annotations,
            only=tuple(self.classes),
        )


@dataclass(frozen=True, kw_only=True)
class Recordings(Settings):
    files: Texts = field(default_factory=list)
    source: Annotated[dict[str, dict[str, Any]], BeforeValidator(_as_data_source)] = field(
        default_factory=dict
    )
    exclude: Texts = field(default_factory=list)
    group: Group | None = None
    dates: dict[str, Annotated[date | datetime, PlainValidator(_as_date)]] = field(
        default_factory=dict
    )

    def __post_init__(self) -> None:
        if bool(self.files) == bool(self.source):
            raise ValueError("give either `files` or `source`")
        for key in "group", "dates":
            if self.source and getattr(self, key):
                raise ValueError(f"`{key}` goes with `files`; a source knows its own days")


@dataclass(frozen=True, kw_only=True)
class Data(Recordings):
    transfer_to: Recordings | None = None  # another subject's or task's, which are the new days
    signal: str | None = None
    match: Match | None = None
    mixed_subjects: bool = False
    person_level: int | None = field(default=None, metadata=POSITIVE)  # 1 is a file's own folder
    offline: bool = False
    joined_trials: bool = False
    trials: dict[str, Texts] = field(default_factory=dict)
    rest: Annotated[Window | Texts | None, WrapValidator(_window_or_names)] = None
    targets: dict[Name, Annotated[TargetEntry, BeforeValidator(_as_series)]] = field(
        metadata=NOT_EMPTY
    )

    @property
    def class_targets(self) -> list[str]:
        return [name for name, entry in self.targets.items() if entry.resolved.column]

    @property
    def resolved_rest(self) -> Rest:
        if isinstance(self.rest, Window):
            return Rest(window=self.rest)
        return Rest(annotations=tuple(self.rest or ()))


@dataclass(frozen=True, kw_only=True)
class Protocol(Settings):
    kind: Literal["cross-day", "online", "cross-subject"] = "cross-day"
    source_days: Annotated[SourceDays, BeforeValidator(_as_source_days)] = field(
        default=SourceDays(first=1)
    )
    calibration: float = field(default=0.6, metadata=SHARE)
    validation_days: Annotated[int | list[str], BeforeValidator(_count_or_names)] = 0
    shots: Annotated[int, Field(gt=0)] | Literal["all"] | None = None
    trial_marks: bool = False
    bin_ms: float | None = field(default=None, metadata={"ge": 0.5, "le": 10_000})
    smoothing: Smoothing | None = field(default=None, metadata=BY_KIND)
    window: Window = field(default_factory=Window)
    held_out: Texts = field(default_factory=list)  # everyone if empty

    def __post_init__(self) -> None:
        if self.held_out and not self.is_cross_subject:
            raise ValueError("`held_out` goes with kind: cross-subject")
        if self.is_cross_subject and (
            self.source_days != SourceDays(first=1) or self.validation_days
        ):
            raise ValueError(
                "cross-subject trains on all but the held-out person. Remove `source_days` and "
                "`validation_days`"
            )

    @property
    def is_cross_subject(self) -> bool:
        return self.kind == "cross-subject"

    @property
    def most_shots(self) -> int | None:
        return None if self.shots == "all" else self.shots


@dataclass(frozen=True, kw_only=True)
class Tune(Settings):
    budget: int = field(default=8, metadata={"ge": 2, "le": 1000})  # candidates for each method


@dataclass(frozen=True, kw_only=True)
class Study(Named):
    data: Annotated[Data, BeforeValidator(_with_data_source_defaults)]
    protocol: Protocol = field(default_factory=Protocol)
    methods: Annotated[list[Entry], BeforeValidator(_listed)] = field(metadata=NOT_EMPTY)
    settings: dict[str, Any] = field(default_factory=dict)  # for every method that has them
    tune: Annotated[Tune | None, BeforeValidator(_switched)] = None
    ensembles: dict[Name, Members] = field(default_factory=dict)
    reference: str = ""
    showcase: Texts = field(default_factory=list)
    published: str | None = None
    seeds: int = field(default=3, metadata={"ge": 1, "le": 100})
    device: Literal["auto", "cpu", "cuda"] = "auto"
    stack: int | None = field(default=None, metadata={"ge": 1, "le": 4096})  # models at once
    folder: str = field(default=".", metadata={"internal": True})  # that its paths start from

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data.class_targets and self.protocol.kind == "online":
            raise ValueError(
                f"target '{self.data.class_targets[0]}' is a class of trials, and the online "
                "protocol has none to classify. Use protocol.kind: cross-day"
            )
        if self.data.transfer_to and self.protocol.source_days != SourceDays(first=1):
            raise ValueError(
                "with data.transfer_to, all of the other recordings are the source. Remove "
                "protocol.source_days"
            )
        if self.protocol.is_cross_subject and (self.data.transfer_to or self.ensembles):
            raise ValueError(
                "data.transfer_to and `ensembles` go with protocol.kind: cross-day. Remove them"
            )
        if self.data.person_level and (self.data.group or not self.protocol.is_cross_subject):
            raise ValueError("data.person_level goes with cross-subject, and without data.group")
        if self.ensembles and not self.protocol.validation_days:
            raise ValueError(
                "ensembles are weighted on a validation day. Set protocol.validation_days"
            )
        if self.stack and self.stack < self.seeds:
            raise ValueError(
                f"seeds always train together, so `stack` must be {self.seeds} or more"
            )

    @property
    def cases_in_a_stack(self) -> int:
        """Days and variants, each with all seeds. A CPU gains nothing from more than one."""
        return (self.stack or (STACK_ON_A_GPU if self.device == "cuda" else 0)) // self.seeds


@dataclass(frozen=True, kw_only=True)
class RunOptions(Settings):
    """What a method's entry may hold besides the method's own settings."""

    access: Texts = field(default_factory=list)
    variant: Name = "default"
    split: Order = "time"
    training_days: int | None = field(default=None, metadata=POSITIVE)  # the latest of the source
    single_task: bool = False  # A multi-task method fits a model for each target all the same.


Values = Annotated[list[Any], BeforeValidator(_listed), Field(min_length=1, max_length=100)]


@dataclass(frozen=True, kw_only=True)
class Family(Settings):
    """The further runs that a method's entry may ask for."""

    variants: dict[Name, dict[str, Any]] = field(default_factory=dict)
    sweep: dict[str, Values] = field(default_factory=dict)
    search: dict[str, Values] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.search.keys() & {"band_hz", "rate_hz"}:
            raise ValueError("the filter is fixed before tuning. Vary it in `variants` or `sweep`")
        if math.prod(map(len, self.search.values())) > LARGEST_GRID:
            raise ValueError(f"`search` has over {LARGEST_GRID:,} combinations; list fewer values")
