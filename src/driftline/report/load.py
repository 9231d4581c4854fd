"""Gathers a study's stored results."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from driftline.bundle import Bundle, load_info
from driftline.report.results import Choice, Example, Results, Run

RUN = ["method", "variant", "access"]
NUMBERS = {
    "labelled_seconds": float,
    "unlabelled_seconds": float,
    "scored_seconds": float,
    "days": int,
}


def load_results(
    study: dict[str, Any],
    scores: Path,
    survey: Path,
    examples: list[dict[str, Path]],
    choices: list[Path],
) -> Results:
    """`examples` has an entry for each compared run but the leaky and, within it, each target."""
    runs = [Run(**run) for run in study["runs"]]
    recordings = pd.DataFrame(json.loads(survey.read_bytes()))
    # Read as text, so that a recording named 0824 or NA keeps its name.
    lines = pd.read_csv(scores, dtype=str, keep_default_na=False).astype(NUMBERS)
    of_runs = pd.DataFrame(study["runs"]).rename(columns={"label": "run"})[
        [*RUN, "run", "offline", "leaky"]
    ]
    lines = lines.merge(of_runs, on=RUN, how="left")
    lines["failed"] = lines.failed == "True"
    lines["job_failed"] = lines.get("job_failed") == "True"
    lines["simulated"] = recordings.simulated.any()

    by_target: dict[str, list[Example]] = {target: [] for target in study["targets"]}
    compared = [run for run in runs if run.kind in ("listed", "tuned") and not run.leaky]
    for (run, target), paths in zip(product(compared, study["targets"]), examples, strict=True):
        if example := _example(run, paths):
            by_target[target].append(example)
    return Results(
        name=study["name"],
        settings=study["settings"],
        all_runs=runs,
        reference=study["reference"],
        showcase=study["showcase"],
        choices=[
            _choice(runs, Bundle.load(path), *row)
            for row, path in zip(study["tuned"], choices, strict=True)
            if "job_failed" not in load_info(path)
        ],
        credits=study["credits"],
        recordings=recordings,
        cases=lines[["source", "recording", "role", "days"]].drop_duplicates(ignore_index=True),
        example_day=study["example_day"],
        scores=lines[lines.declined == ""].astype({"seed": int, "value": float}),
        declined=lines[lines.declined != ""],
        examples=by_target,
    )


def _choice(runs: list[Run], stored: Bundle, label: str, target: str, source: str) -> Choice:
    (run,) = [run for run in runs if run.label == label]
    scores, chosen = stored.arrays["scores"].tolist(), stored.info["chosen"]
    return Choice(run=run, target=target, source=source, scores=scores, chosen=chosen)


def _example(run: Run, paths: dict[str, Path]) -> Example | None:
    decoded, labels = Bundle.load(paths["predictions"]), Bundle.load(paths["labels"])
    if "declined" in decoded.info:
        return None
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
