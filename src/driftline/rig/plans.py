"""What to fit: a method named on the command line, or a study's winner."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from driftline.bundle import Bundle
from driftline.config.data import find_days, of_one_subject
from driftline.config.load import load_datasets, parse_study, settings_from
from driftline.config.own_method import UserMethod
from driftline.config.runs import Run, resolve_runs
from driftline.config.schema import Study
from driftline.downloads.cache import Cache
from driftline.errors import InputError, choices
from driftline.methods.registry import REGISTRY
from driftline.protocols.access import ACCESS
from driftline.results.folder import Published
from driftline.sources.grouping import group_files
from driftline.sources.interface import Day, File
from driftline.sources.local import header_of
from driftline.spreadsheet import read_csv
from driftline.workflow.graph.description import describe
from driftline.workflow.publish import read_provenance
from driftline.workflow.steps.simulate import simulate
from driftline.workflow.workspace import Workspace


class Plan(NamedTuple):
    study: Study
    run: Run
    days: list[Day]
    why: str = ""  # it was picked


def from_options(
    files: Sequence[Path],
    *,
    method: str,
    series: Sequence[str],
    derivatives: Sequence[str],
    settings: Sequence[str],
    signal: str,
    match: str,
    bin_ms: str,
) -> Plan:
    """As a study with these values would, so that they are checked alike."""
    targets: dict[str, Any] = {_short(name): name for name in series}
    targets |= {f"{_short(name)}_velocity": {"derivative_of": name} for name in derivatives}
    if not files or not targets or len(targets) < len(series) + len(derivatives):
        raise InputError(
            "give recordings and each --target once, or --study. `driftline inspect FILE` lists "
            "what can be a target."
        )
    if method.lower() not in REGISTRY:
        raise InputError(
            f"--method: '{method}' is not built in, and a decoder file holds no code. "
            f"{choices(method, REGISTRY)}"
        )
    data = {"files": "given", "targets": targets, "signal": signal, "match": match}
    protocol, methods = {"bin_ms": bin_ms, "shots": "all"}, [{method: settings_from(settings)}]
    study = parse_study({"name": "rig", "data": data, "protocol": protocol, "methods": methods})
    run, *others = resolve_runs(study)
    if others or run.split != "time":
        raise InputError("--set: a file is one decoder. Give one access, and no variant or split.")
    if why := _unfit(run):
        raise InputError(f"{run.label} cannot decode bin by bin: {why}. Name another --method.")
    return Plan(study, run, _days_of(files, study))


def from_study(path: Path, results: Path, dataset: str, files: Sequence[Path], latest: int) -> Plan:
    """The causal run that did best with no new labels, on `files` or the study's latest days."""
    studies = load_datasets(path)
    if len(studies) > 1 and dataset not in studies:
        raise InputError(
            f"{path} has several data sets. Name one with --dataset. {choices(dataset, studies)}"
        )
    dataset = dataset if len(studies) > 1 else next(iter(studies))
    study = studies[dataset]
    score, run = _winner(study, dataset, Workspace(results.absolute(), study.name))
    why = f", which scored {score:.3f}"
    if files:
        return Plan(study, run, _days_of(files, study), why)
    own, others = find_days(study.data, Path(study.folder), Cache.default())
    return Plan(study, run, (others or own)[-latest:], why)


def paths_of(day: Day, scratch: Path) -> list[Path]:
    """Simulated files are written first."""
    for file in day.files:
        if file.writer:
            simulate(scratch / file.name, writer=file.writer, settings=dict(file.settings))
    return [Path(file.path or scratch / file.name) for file in day.files]


def _short(series: str) -> str:
    return series.strip("/").rpartition("/")[2]


def _days_of(paths: Sequence[Path], study: Study) -> list[Day]:
    files = [
        (File(name=path.name, path=str(path)), header_of(path)) for path in dict.fromkeys(paths)
    ]
    return of_one_subject(group_files(files, study.data.group), study.data)


def _unfit(run: Run) -> str:
    if isinstance(run.method, UserMethod):
        return "it is a class of your own, and a decoder file holds no code"
    if not run.method.streams:
        return "it reads whole trials"
    return "it reads future bins" if run.reads_ahead else ""


def _winner(study: Study, dataset: str, workspace: Workspace) -> tuple[float, Run]:
    if not read_provenance(workspace.results):
        raise InputError(
            f"{workspace.results} holds no results. Run the study, or check --results."
        )
    if classes := study.data.class_targets:
        raise InputError(f"target '{classes[0]}' is a class of trials, which a rig cannot decode.")
    published = Published(workspace.results)
    summary = read_csv(published.file("tables/summary.csv"))
    rows = [row for row in summary if row["dataset"] == dataset]
    scored = []
    for run in resolve_runs(study):
        scores = [float(row["score"]) for row in rows if row["run"] == run.label]
        is_fair = run.is_shown and not ACCESS[run.access].labels and not _unfit(run)
        if is_fair and scores and math.isfinite(sum(scores)):
            scored.append((sum(scores) / len(scores), run))
    if not scored:
        raise InputError(
            f"{workspace.results} has no built-in, causal run that scored without a new day's "
            "labels. Add `steady` to the study, and run it."
        )
    score, best = max(scored, key=lambda each: each[0])
    (then,) = (d for d in published.scoring.settings["descriptions"] if d["name"] == dataset)
    now = json.loads(json.dumps(describe(dataset, study, [best], [])))
    if now["settings"] != then["settings"] or now["runs"][0] not in then["runs"]:
        raise InputError(f"{study.name} has changed since it was run. Run it again.")
    return score, _chosen(best, dataset, published) if best.candidates else best


def _chosen(run: Run, dataset: str, published: Published) -> Run:
    """The candidate that validated best over all targets and sources: a file has only one."""
    report = published.scoring
    datasets = zip(report.settings["descriptions"], report.inputs["datasets"], strict=True)
    scores = [
        Bundle.load(published.path(task)).arrays["scores"]
        for about, inputs in datasets
        for (label, *_), task in zip(about["tuned"], inputs["choices"], strict=True)
        if (about["name"], label) == (dataset, run.label)
    ]
    return replace(run.candidates[int(np.nanargmax(np.mean(scores, axis=0)))], variant=run.variant)
