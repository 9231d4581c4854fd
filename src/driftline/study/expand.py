"""A study becomes a graph of tasks, from its files to its report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from driftline.downloads.cache import Cache, Download
from driftline.errors import InputError, about, choices
from driftline.extras import require_extra
from driftline.names import named
from driftline.store.tasks import Graph
from driftline.study.builder import Builder
from driftline.study.data import downloads_for, find_days, find_people
from driftline.study.dataset import add_dataset
from driftline.study.ensembles import Ensemble, resolve_ensembles
from driftline.study.load import about_dataset, load_datasets
from driftline.study.published import load_published
from driftline.study.rehearsal import rehearsal_of
from driftline.study.runs import Run, resolve_runs
from driftline.study.schema import Study
from driftline.study.stacking import stack_tasks

Device = Literal["cpu", "cuda"]


@dataclass(frozen=True)
class Expansion:
    name: str
    graph: Graph  # its last task makes the report
    timed: list[dict[str, Any]]  # the rows of timings.csv, each with its `task`
    partial: bool  # only some of the study's methods
    cache: Cache
    downloads: list[Download]  # those that the cache still lacks


def expand_file(
    path: Path,
    only: Sequence[str] = (),
    overrides: Mapping[str, Any] | None = None,
    rehearse: bool = False,
    pick_device: Callable[[str], Device] = lambda asked: "cuda" if asked == "cuda" else "cpu",
) -> Expansion:
    with about(path):
        studies = {
            name: replace(study, device=pick_device(study.device))
            for name, study in load_datasets(path, overrides).items()
        }
        return expand(studies, path.parent.resolve(), only, rehearse)


def expand(
    studies: Mapping[str, Study], folder: Path, only: Sequence[str], rehearse: bool
) -> Expansion:
    builder, cache = Builder(rehearsal=rehearse), Cache.default()
    datasets, all_days = [], []
    path = next(iter(studies.values())).published
    published = load_published(folder / path, studies) if path else None
    for name, study in studies.items():
        with about_dataset(name):
            runs = resolve_runs(study, only, rehearse)
            ensembles = (
                resolve_ensembles(study, resolve_runs(study), runs) if study.ensembles else []
            )
            for extra in {run.method.extra for run in runs} - {""}:
                require_extra(extra)
            if not only:
                _check_labels(study, runs, ensembles)
            if rehearse:
                study, days, others = rehearsal_of(study)
            elif study.protocol.is_cross_subject:
                days, others = find_people(study.data, folder, cache), []
            else:
                days, others = find_days(study.data, folder, cache)
            builder.prefix = name
            datasets.append(add_dataset(name, study, runs, ensembles, days, others, builder))
            all_days += days + others
    builder.prefix, stacked = "", stack_tasks(builder)
    builder.add(
        "report",
        "report:report",
        job=["report"],
        settings={
            "name": study.name,
            "descriptions": [each.description for each in datasets],
            "published": published,
        },
        inputs={"datasets": [each.inputs for each in datasets]},
    )
    timed: list[dict[str, Any]] = [row for each in datasets for row in each.timed]
    for row in [row for row in timed if row["task"] in stacked]:
        row["task"], row["shared_by"] = stacked[row["task"]]
    lacking = [download for download in downloads_for(all_days) if cache.lacks(download)]
    return Expansion(study.name, builder.graph, timed, bool(only), cache, lacking)


def _check_labels(study: Study, runs: list[Run], ensembles: list[Ensemble]) -> None:
    shown = [run for run in runs if run.is_shown]
    for key, wanted, labels, which in [
        (
            "reference",
            [study.reference],
            [r.label for r in shown] + [e.label for e in ensembles],
            "the runs",
        ),
        (
            "showcase",
            study.showcase,
            [r.label for r in shown if r.method.features],
            "the runs with features",
        ),
    ]:
        for label in filter(None, wanted):
            if not named(label, labels):
                raise InputError(f"{key}: '{label}' is not among {which}. {choices(label, labels)}")
