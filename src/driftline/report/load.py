"""Gathers a study's stored results."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftline.bundle import Bundle, load_info
from driftline.names import by_value
from driftline.report.colours import free_colours
from driftline.report.results import (
    Choice,
    Confusion,
    Diagnostics,
    Embedding,
    Example,
    RestDiagnostics,
    Results,
    Run,
    Weights,
)
from driftline.scoring.metrics import chosen_classes

RUN = ["method", "variant", "access"]
NUMBERS = {
    "labelled_seconds": float,
    "unlabelled_seconds": float,
    "scored_seconds": float,
    "days": int,
}


def load_recordings(survey: Path) -> pd.DataFrame:
    return pd.DataFrame(json.loads(survey.read_bytes()))


def load_results(
    study: dict[str, Any],
    scores: Path,
    survey: Path,
    choices: list[Path],
    weights: list[Path],
    examples: Sequence[dict[str, Path]] = (),
    portraits: Sequence[dict[str, Path]] = (),
    rest_portraits: Sequence[dict[str, Any]] = (),
) -> Results:
    """The last three are for figures alone. Stored tasks call the diagnostics `portraits`.

    `examples` has an entry for each compared run but the leaky and, within it, each target.
    """
    runs = _coloured([Run(**run) for run in study["runs"]])
    recordings = load_recordings(survey)
    # Read as text, so that a recording named 0824 or NA keeps its name.
    lines = pd.read_csv(scores, dtype=str, keep_default_na=False).astype(NUMBERS)
    of_runs = pd.DataFrame(study["runs"]).rename(columns={"label": "run"})[[*RUN, "run", "offline"]]
    of_runs["leaky"] = [run.leaky for run in runs]
    lines = lines.merge(of_runs, on=RUN, how="left")
    lines["failed"] = lines.failed == "True"
    lines["job_failed"] = lines.get("job_failed") == "True"
    lines["simulated"] = recordings.simulated.any()

    classes = study["class_targets"]
    traced: dict[str, list[Example]] = {t: [] for t in study["targets"] if t not in classes}
    confusions: dict[str, list[Confusion]] = {target: [] for target in classes}
    compared = [run for run in runs if run.kind in ("listed", "tuned") and not run.leaky]
    for (run, target), paths in zip(
        product(compared, study["targets"]), examples, strict=bool(examples)
    ):
        if "declined" in load_info(paths["predictions"]):
            continue
        if target in classes:
            confusions[target].append(_confusion(run, paths))
        else:
            traced[target].append(_example(run, paths))
    by_label = {run.label: run for run in runs}
    return Results(
        name=study["name"],
        settings=study["settings"],
        all_runs=runs,
        reference=study["reference"],
        showcase=study["showcase"],
        choices=[
            _choice(by_label[label], Bundle.load(path), *row)
            for (label, *row), path in zip(study["tuned"], choices, strict=True)
            if "job_failed" not in load_info(path)
        ],
        weights=[
            Weights(run=by_label[label], target=target, by_seed=Bundle.load(path).arrays["weights"])
            for (label, target), path in zip(study["weighted"], weights, strict=True)
            if "declined" not in load_info(path)
        ],
        credits=study["credits"],
        recordings=recordings,
        cases=lines[["source", "recording", "role", "days"]].drop_duplicates(ignore_index=True),
        example_day=study["example_day"],
        scores=lines[lines.declined == ""].astype({"seed": int, "value": float}),
        declined=lines[lines.declined != ""],
        targets=study["targets"],
        examples=traced,
        confusions=confusions,
        diagnostics=[
            _diagnostics(by_label[label], days, paths)
            for (label, days), paths in zip(study["portrayed"], portraits, strict=bool(portraits))
            if "declined" not in load_info(paths["portrait"])
        ],
        rest_diagnostics=[
            _rest_diagnostics(by_label[label], people, paths)
            for (label, people), paths in zip(
                study["at_rest"], rest_portraits, strict=bool(rest_portraits)
            )
            if "declined" not in load_info(paths["portrait"])
        ],
    )


def _coloured(runs: list[Run]) -> list[Run]:
    names = [run.label if run.method == "ensemble" else run.method for run in runs]
    colours = free_colours({name: run.colour for name, run in zip(names, runs, strict=True)})
    return [replace(run, colour=colours[name]) for name, run in zip(names, runs, strict=True)]


def _choice(run: Run, stored: Bundle, target: str, source: str) -> Choice:
    scores, chosen = stored.arrays["scores"].tolist(), stored.info["chosen"]
    return Choice(run=run, target=target, source=source, scores=scores, chosen=chosen)


def _confusion(run: Run, paths: dict[str, Path]) -> Confusion:
    decoded, truth = Bundle.load(paths["predictions"]), load_info(paths["labels"])["classes"]
    chosen = chosen_classes(decoded.arrays["predictions"], decoded.info["classes"])
    counts = pd.crosstab(np.tile(np.array(truth, object), len(chosen)), chosen.ravel())
    names = sorted({*counts.index, *decoded.info["classes"]}, key=by_value)
    return Confusion(run=run, counts=counts.reindex(index=names, columns=names, fill_value=0))


def _diagnostics(run: Run, recordings: list[str], paths: dict[str, Path]) -> Diagnostics:
    drawn, embedding = Bundle.load(paths["portrait"]), Bundle.load(paths["embedding"]).arrays
    return Diagnostics(
        run=run,
        heads=drawn.info["heads"],
        importance=drawn.arrays["importance"],
        transferable=drawn.arrays["transferable"],
        selected=drawn.arrays["selected"],
        recordings=recordings,
        points=embedding.get("points"),
        days=embedding.get("days"),
    )


def _rest_diagnostics(run: Run, people: list[str], paths: dict[str, Any]) -> RestDiagnostics:
    drawn, embeddings = Bundle.load(paths["portrait"]), {}
    classes = [load_info(each)["classes"] for each in paths["labels"]]
    for kind in "task", "subject":
        if found := Bundle.load(paths[kind]).arrays:
            of_trials = [classes[a][b] for a, b in zip(found["days"], found["trials"], strict=True)]
            who = np.array(people)[found["days"]]
            embeddings[kind] = Embedding(found["points"], np.array(of_trials), who)
    return RestDiagnostics(
        run=run,
        people=people,
        embeddings=embeddings if len(embeddings) == 2 else {},
        rest=drawn.arrays["rest"],
        made=drawn.arrays["made"],
        **drawn.info,
    )


def _example(run: Run, paths: dict[str, Path]) -> Example:
    decoded, labels = Bundle.load(paths["predictions"]), Bundle.load(paths["labels"])
    embedding = Bundle.load(paths["embedding"]).arrays if "embedding" in paths else {}
    return Example(
        run=run,
        truth=labels.arrays["labels"],
        all_truth=labels.arrays.get("all_labels", labels.arrays["labels"]),
        decoded=decoded.arrays["predictions"][0].copy(),
        windows=labels.arrays["windows"],
        unit=labels.info["unit"],
        bin_s=labels.info["bin_s"],
        points=embedding.get("points"),
        bins=embedding.get("bins"),
    )
