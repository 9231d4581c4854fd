"""What a report is made from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from driftline.bundle import Array
from driftline.names import named

METRIC_NAMES = {"r2": "R²", "cc": "CC", "mse": "MSE"}
METRIC_NAMES |= {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy"}
CONTINUOUS, OF_CLASSES = ("r2", "cc", "mse"), ("accuracy", "balanced_accuracy")
LEAKS = {
    "random": "trials split at random",
    "interleaved": "rest from between the scored trials, cues included",
}


class Words(NamedTuple):
    """For the recordings, which are the independent unit."""

    one: str
    many: str
    new_one: str
    new_many: str


DAYS = Words("day", "days", "later day", "later days")
PEOPLE = Words("person", "people", "held-out person", "held-out people")


@dataclass(frozen=True, kw_only=True)
class Run:
    method: str
    variant: str
    access: str
    label: str
    kind: str  # listed, tuned, variant or sweep
    base: str
    changes: dict[str, Any]
    candidates: list[dict[str, Any]]
    summary: str
    colour: int  # in `colours.COLOURS`
    offline: bool
    split: str
    from_description: bool
    settings: dict[str, Any]

    @property
    def leaky(self) -> bool:
        return self.split in LEAKS

    @property
    def on_other_trials(self) -> bool:
        return self.split == "random"


def leak_marks(runs: Sequence[Run]) -> list[str]:
    found = {why: [run.label for run in runs if run.split == each] for each, why in LEAKS.items()}
    return [f"Leaky ({why}): {', '.join(labels)}." for why, labels in found.items() if labels]


@dataclass(frozen=True, kw_only=True)
class Example:
    """One run's first seed on the last day's test part. Arrays are (time, output)."""

    run: Run
    truth: Array  # NaN where not scored
    all_truth: Array  # online, between the windows too
    decoded: Array
    windows: Array
    unit: str
    bin_s: float
    points: Array | None  # t-SNE coordinates of the features at `bins`
    bins: Array | None


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """One run's seeds on the last day's test part."""

    run: Run
    counts: pd.DataFrame  # a row for each true class, and a column for each decoded one


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    """One run's source model, for its first seed."""

    run: Run
    heads: list[str]
    importance: Array  # (head, feature); a further row is the recording-identity head's
    transferable: Array  # (head, feature)
    selected: Array  # (feature,)
    recordings: list[str]
    points: Array | None  # t-SNE coordinates of trials, which are from the recordings at `days`
    days: Array | None


class Embedding(NamedTuple):
    points: Array  # t-SNE coordinates of trials
    classes: Array  # by name, as are the people
    people: Array


@dataclass(frozen=True, kw_only=True)
class RestDiagnostics:
    """One run's source model, for its first seed and the last held-out person."""

    run: Run
    people: list[str]  # The last is held out.
    classes: list[str]
    embeddings: dict[str, Embedding]  # of task and subject features; none if either failed
    rest: Array  # (channel, sample)
    made: Array  # (class, channel, sample)
    channels: list[str]
    rate_hz: float


@dataclass(frozen=True, kw_only=True)
class Choice:
    run: Run
    target: str
    source: str
    scores: list[float]  # each candidate's score on the validation data
    chosen: int


@dataclass(frozen=True, kw_only=True)
class Weights:
    run: Run  # an ensemble
    target: str
    by_seed: Array  # (seed, member)


@dataclass(frozen=True, kw_only=True)
class Results:
    """Of one data set. It has no name if it is the study's only one."""

    name: str
    settings: dict[str, Any]
    all_runs: list[Run]
    reference: str
    showcase: list[str]
    choices: list[Choice]
    weights: list[Weights]
    credits: list[str]
    recordings: pd.DataFrame
    cases: pd.DataFrame  # each source with each recording that is scored from it
    example_day: str
    scores: pd.DataFrame  # the scorer's lines, with their run's columns
    declined: pd.DataFrame
    targets: list[str]
    examples: dict[str, list[Example]]  # by continuous target
    confusions: dict[str, list[Confusion]]  # by class target
    diagnostics: list[Diagnostics]
    rest_diagnostics: list[RestDiagnostics]

    @property
    def runs(self) -> list[Run]:
        """Those that are compared with each other."""
        return [run for run in self.all_runs if run.kind in ("listed", "tuned")]

    def run(self, label: str) -> Run | None:
        runs = {run.label: run for run in self.all_runs}
        return next((runs[each] for each in named(label, runs)), None)

    def families(self, kind: str) -> list[tuple[Run, list[Run]]]:
        """Each run that has variants or sweeps, with them."""
        found = [
            (base, [r for r in self.all_runs if (r.base, r.kind) == (base.label, kind)])
            for base in self.runs
        ]
        return [(base, runs) for base, runs in found if runs]

    @property
    def prefix(self) -> str:
        """Of its files' names."""
        return f"{self.name}-" if self.name else ""

    def metrics(self, target: str) -> tuple[str, ...]:
        """The first is the target's score, which ranks the runs."""
        return OF_CLASSES if target in self.confusions else CONTINUOUS

    def score_name(self, target: str) -> str:
        return METRIC_NAMES[self.metrics(target)[0]]

    @property
    def shots(self) -> str:
        """What a few-shot run is given, in words."""
        count = self.settings["protocol"]["shots"]
        of_each = " of each class" if self.confusions and count != "all" else ""
        return f"{count} labelled trial{'s' * (count != 1)}{of_each}"

    @property
    def simulated(self) -> bool:
        return bool(self.recordings.simulated.any())

    @property
    def marks(self) -> list[str]:
        """What every table and figure must say about its scores."""
        marks = ["Simulated data."] if self.simulated else []
        if unfinished := self.declined.run[self.declined.job_failed].unique().tolist():
            marks.append(f"Incomplete, as jobs failed: {', '.join(unfinished)}.")
        causal = {run.method for run in self.all_runs if not run.offline}
        offline = [r.label if r.method in causal else r.method for r in self.all_runs if r.offline]
        if offline:
            which = f": {', '.join(dict.fromkeys(offline))}" if causal else ""
            marks.append(f"Offline (uses future bins){which}.")
        marks += leak_marks(self.runs)
        if styled := dict.fromkeys(run.method for run in self.runs if run.from_description):
            marks.append(f"Built from a description only: {', '.join(styled)}.")
        return marks

    def marked(self, caption: str) -> str:
        return " ".join([caption, *self.marks])

    @property
    def variant_marks(self) -> str:
        """To follow a sentence, where variants are shown too."""
        variants = [run for run in self.all_runs if run.kind == "variant"]
        return "".join(f" {mark}" for mark in leak_marks(variants))

    @property
    def is_cross_subject(self) -> bool:
        return self.settings["protocol"]["kind"] == "cross-subject"

    @property
    def words(self) -> Words:
        return PEOPLE if self.is_cross_subject else DAYS

    @property
    def is_transfer(self) -> bool:
        """To another subject or task."""
        return bool(self.settings["data"]["transfer_to"])

    def by_case_and_seed(self, run: Run, target: str, metric: str = "score") -> Array:
        """Every case is a row, with NaN where it has no score, so that no mean skips one."""
        metric = self.metrics(target)[0] if metric == "score" else metric
        return self._grids[run.label, target, metric].copy()

    @cached_property
    def _grids(self) -> dict[tuple[str, str, str], Array]:
        shape = len(self.cases), self.settings["seeds"]
        grids = defaultdict[tuple[str, str, str], Array](lambda: np.full(shape, np.nan))
        rows = {(c.source, c.recording): row for row, c in enumerate(self.cases.itertuples())}
        for line in self.scores.itertuples():
            place = rows[line.source, line.recording], line.seed
            grids[line.run, line.target, line.metric][place] = line.value
        return grids

    def seconds_scored(self, target: str, role: str) -> float:
        lines = pd.concat([self.scores, self.declined]).query("target == @target and role == @role")
        return float(lines.drop_duplicates("recording").scored_seconds.sum())

    def on_later_days(self, run: Run, target: str, metric: str = "score") -> Array:
        return self.by_case_and_seed(run, target, metric)[self.cases.role == "new"]

    def by_day(self, run: Run, target: str, metric: str = "score") -> Array:
        """(later day, seed). Scores of one date, from any source or file, count as one."""
        if self.is_cross_subject:
            return self.on_later_days(run, target, metric)
        days, scores = self._later_dates, self.on_later_days(run, target, metric)
        return np.array([scores[days == day].mean(axis=0) for day in np.unique(days)])

    @cached_property
    def _later_dates(self) -> Array:
        dates = dict(zip(self.recordings.recording, self.recordings.date, strict=True))
        later = self.cases.recording[self.cases.role == "new"]
        return np.array([dates[name] or name for name in later])
