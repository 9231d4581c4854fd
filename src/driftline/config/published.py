"""A paper's own numbers and claims, as a data file beside its study."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from driftline.config.ensembles import resolve_ensembles
from driftline.config.load import read_yaml
from driftline.config.runs import resolve_runs
from driftline.config.schema import Study
from driftline.config.validation import parse, plain
from driftline.errors import InputError, about, choices
from driftline.names import named
from driftline.settings import Settings

Metric = Literal["score", "r2", "cc", "mse"]  # The score is R² or, for a class target, accuracy.
Values = list[float | Literal["-"]]  # A dash is one that the paper does not give.


@dataclass(frozen=True, kw_only=True)
class Case(Settings):
    """Where a column of the paper is in our study. All of it must match for the two to be shown."""

    dataset: str = ""
    source: str  # a public data source, or `files`
    target: str
    trained_on: str = ""  # any source, if empty
    recording: str = ""
    days: Literal["source", "new"] | None = None  # in place of those two: the mean over these days
    median: bool = False  # over them, for each seed

    def __post_init__(self) -> None:
        if bool(self.days) == bool(self.recording):
            raise ValueError("give `recording` or `days`")


@dataclass(frozen=True, kw_only=True)
class PaperTable(Settings):
    title: str
    cases: list[str]
    metrics: list[Metric]
    percent: list[Metric] = field(default_factory=list)  # those that the paper prints so
    rows: dict[str, Values]  # by our run's label: each case's metrics in turn; none if ours alone
    theirs_alone: dict[str, Values] = field(default_factory=dict)  # rows that we cannot run

    def __post_init__(self) -> None:
        size = len(self.cases) * len(self.metrics)
        if any(len(values) not in (0, size) for values in (self.rows | self.theirs_alone).values()):
            raise ValueError(f"each row needs {size} values, or none")


@dataclass(frozen=True, kw_only=True)
class Claim(Settings):
    """That one run's score is above others'; that several lie within a range; or neither."""

    text: str
    cases: list[str] = field(default_factory=list)
    better: str = ""
    than: list[str] = field(default_factory=list)
    alike: list[str] = field(default_factory=list)
    within: float = 0.0

    def __post_init__(self) -> None:
        if bool(self.better) != bool(self.than) or (self.better and self.alike):
            raise ValueError("give `better` with `than`, or `alike` with `within`")

    @property
    def runs(self) -> list[str]:
        return [self.better, *self.than] if self.better else self.alike


@dataclass(frozen=True, kw_only=True)
class Item(Settings):
    """A table or figure of the paper, and ours that answer it."""

    title: str
    files: list[str] = field(default_factory=list)  # patterns, as in figures/*-ablation
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Published(Settings):
    paper: str
    not_comparable: str = ""  # why, if its scores are from data that we cannot have
    cases: dict[str, Case]
    tables: dict[str, PaperTable] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)

    def __post_init__(self) -> None:
        users: list[PaperTable | Claim] = [*self.tables.values(), *self.claims]
        for name in {name for each in users for name in each.cases} - self.cases.keys():
            raise ValueError(f"no case is named '{name}'. {choices(name, self.cases)[:-1]}")
        if not all(re.fullmatch("table-[a-z0-9-]+", name) for name in self.tables):
            raise ValueError("name each table as in table-1")
        for claim in self.claims:
            days = [(self.cases[name].source, self.cases[name].recording) for name in claim.cases]
            if len(set(days)) < len(days):
                raise ValueError(f"'{claim.text}' counts a day twice")


def load_published(path: Path, studies: Mapping[str, Study]) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"published: {path} is no file. Give its path from the study's folder.")
    with about(f"published: {path.name}"):
        published = parse(Published, read_yaml(path))
        _check_against(published, studies)
    return plain(published)


def _labels(study: Study) -> list[str]:
    runs = resolve_runs(study)
    return [run.label for run in runs] + [e.label for e in resolve_ensembles(study, runs, runs)]


def _check_against(published: Published, studies: Mapping[str, Study]) -> None:
    """A misspelt name would otherwise show, after all the training, as a missing score."""
    labels = {name: _labels(each) for name, each in studies.items()}
    uses = [(table.cases, [*table.rows]) for table in published.tables.values()]
    for cases, wanted in uses + [(claim.cases, claim.runs) for claim in published.claims]:
        for case in (published.cases[name] for name in cases):
            _require("data set", case.dataset, studies)
            _require("target", case.target, studies[case.dataset].data.targets)
            for label in wanted:
                if not named(label, known := labels[case.dataset]):
                    raise InputError(f"no run is named '{label}'. {choices(label, known)}")


def _require(what: str, name: str, known: Mapping[str, Any]) -> None:
    if name not in known:
        raise InputError(f"no {what} is named '{name}'. {choices(name, known)}")
