"""A study becomes a graph of tasks, from its files to its report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from driftline.config.data import downloads_for, find_days, find_people, merged
from driftline.config.ensembles import Ensemble, resolve_ensembles
from driftline.config.load import (
    StudyFile,
    about_dataset,
    files_of,
    load_collection,
    load_datasets,
    load_study,
)
from driftline.config.published import load_published
from driftline.config.rehearsal import SUFFIX, rehearsal_of
from driftline.config.runs import Run, resolve_runs
from driftline.config.schema import Collection, Study
from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError, UnavailableError, about, choices
from driftline.extras import require_extra
from driftline.names import named
from driftline.store.tasks import Graph
from driftline.workflow.graph.builder import Builder
from driftline.workflow.graph.dataset import Found, add_dataset
from driftline.workflow.graph.drawing import add_drawing
from driftline.workflow.graph.stacking import stack_tasks

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class Expansion:
    """A study as a graph of tasks, with the downloads that it needs."""

    name: str
    graph: Graph  # its last task makes the report, or an index of several
    links: dict[str, str]  # as in `Builder`
    timed: list[dict[str, Any]]  # the rows of timings.csv, each with its `task`
    partial: bool  # only some of the study's methods
    cache: Cache
    downloads: list[Download]  # those that the cache still lacks
    cached: list[Download]
    # For a list of studies: what each needs, and why any cannot run.
    members: dict[str, list[Download]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)


def expand_file(
    path: StudyFile,
    only: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    rehearse: bool = False,
    pick_device: Callable[[str], Device] = lambda asked: "cuda" if asked == "cuda" else "cpu",
) -> Expansion:
    expander = _Expander(only, overrides, pick_device, Builder(rehearsal=rehearse))
    with about(path):
        if collection := load_collection(path):
            return expander.of_collection(collection, path.parent)
        name, downloads = expander.add_study(path)
        return expander.finished(name, downloads)


@dataclass
class _Expander:
    only: Sequence[str]
    overrides: Mapping[str, Any] | None
    pick_device: Callable[[str], Device]
    builder: Builder
    cache: Cache = field(default_factory=Cache.default)
    timed: list[dict[str, Any]] = field(default_factory=list)
    cached: list[Download] = field(default_factory=list)

    def of_collection(self, collection: Collection, folder: Path) -> Expansion:
        """A study whose recordings cannot be had does not hold up the others."""
        if self.only:
            raise InputError("--methods goes with one study. Name that in place of this list.")
        members, left_out = dict[str, list[Download]](), dict[str, str]()
        for path in files_of(collection, folder):
            with about(path.name):
                if named(name := load_study(path).name, [*members, *left_out]):
                    raise InputError(f"another of the studies is named '{name}'. Rename one.")
                try:
                    members[name] = self.add_study(path, inside=name)[1]
                except UnavailableError as error:
                    left_out[name] = str(error)
        if not members:
            raise InputError("\n".join(f"{name}: {why}" for name, why in left_out.items()))
        name, self.builder.prefix = collection.name + SUFFIX * self.builder.rehearsal, ""
        self.builder.add(
            "index",
            "index:index",
            job=["index"],
            link="",
            settings={"name": name, "left_out": left_out, "order": [*members]},
            inputs={"reports": [f"{each}/report" for each in members]},
        )
        whole = self.finished(name, merged(each for own in members.values() for each in own))
        return replace(whole, members=members, left_out=left_out)

    def add_study(self, path: StudyFile, inside: str = "") -> tuple[str, list[Download]]:
        """Returns its name, and the downloads that the cache lacks."""
        studies = load_datasets(path, self.overrides)
        first, builder = next(iter(studies.values())), self.builder
        published = first.published and load_published(path.parent / first.published, studies)
        found, datasets = {name: self._find(name, study) for name, study in studies.items()}, []
        for name, each in found.items():
            with about_dataset(name):
                builder.prefix = "/".join(filter(None, [inside, name]))
                datasets.append(add_dataset(name, each, builder))
        builder.prefix, name = inside, each.study.name
        settings = {
            "name": name,
            "published": published or None,
            "partial": bool(self.only),
            "descriptions": [each.description for each in datasets],
        }
        add_drawing(builder, settings, [each.inputs for each in datasets])
        self.timed += [row | {"folder": inside} for each in datasets for row in each.timed]
        days = [day for each in found.values() for day in each.days + each.others]
        lacking: list[Download] = []
        for download in downloads_for(days):
            (lacking if self.cache.lacks(download) else self.cached).append(download)
        return name, lacking

    def finished(self, name: str, downloads: list[Download]) -> Expansion:
        stacked = stack_tasks(self.builder)
        for row in [row for row in self.timed if row["task"] in stacked]:
            row["task"], row["shared_by"] = stacked[row["task"]]
        self.builder.batch_days()
        graph, links, partial = self.builder.graph, self.builder.links, bool(self.only)
        return Expansion(
            name, graph, links, self.timed, partial, self.cache, downloads, self.cached
        )

    def _find(self, name: str, study: Study) -> Found:
        study = replace(study, device=self.pick_device(study.device))
        rehearse = self.builder.rehearsal
        with about_dataset(name):
            runs = resolve_runs(study, self.only, rehearse)
            listed = resolve_runs(study) if self.only and study.ensembles else runs
            ensembles = resolve_ensembles(study, listed, runs)
            for extra in {run.method.extra for run in runs} - {""}:
                require_extra(extra)
            if not self.only:
                _check_labels(study, runs, ensembles)
            if rehearse:
                study, days, others = rehearsal_of(study)
            elif study.protocol.is_cross_subject:
                days, others = find_people(study.data, Path(study.folder), self.cache), []
            else:
                days, others = find_days(study.data, Path(study.folder), self.cache)
        return Found(study, runs, ensembles, days, others)


def _check_labels(study: Study, runs: list[Run], ensembles: list[Ensemble]) -> None:
    def check(key: str, label: str, known: list[str], which: str) -> None:
        if label and not named(label, known):
            raise InputError(f"{key}: '{label}' is not among {which}. {choices(label, known)}")

    shown = [run for run in runs if run.is_shown]
    compared = [run.label for run in shown] + [each.label for each in ensembles]
    check("reference", study.reference, compared, "the runs")
    with_features = [run.label for run in shown if run.diagnostics.has_features]
    for label in study.showcase:
        check("showcase", label, with_features, "the runs with features")
