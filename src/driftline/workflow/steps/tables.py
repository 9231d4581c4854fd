"""Scores become `scores.csv`, the tables, and the text of the page."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from driftline.report.contents import OUTLINE
from driftline.report.load import load_results
from driftline.report.published import Paper
from driftline.report.sections import save_section
from driftline.report.summary import summarise
from driftline.report.tables import write_csv

SCORE_COLUMNS = [
    *("dataset", "source", "recording", "method", "variant", "access", "seed", "target"),
    *("metric", "value", "role", "days", "labelled_seconds", "unlabelled_seconds"),
    *("scored_seconds", "offline", "simulated", "leaky", "failed"),
]


def tables(
    out: Path,
    *,
    name: str,
    descriptions: list[dict[str, Any]],
    published: dict[str, Any] | None,
    datasets: list[dict[str, Any]],
) -> None:
    results = [
        load_results(each, **paths) for each, paths in zip(descriptions, datasets, strict=True)
    ]
    (folder := out / "tables").mkdir(parents=True)
    write_csv(pd.concat(each.scores[SCORE_COLUMNS] for each in results), out / "scores.csv")
    summaries = [summarise(each) for each in results]
    sections = [save_section(*each, folder) for each in zip(results, summaries, strict=True)]
    write_csv(pd.concat(summaries).round(6), folder / "summary.csv")
    paper = []
    if published:
        beside = Paper(published, results)
        paper = [table.save(folder) for table in (beside.claims(), *beside.tables())]
    outline = {"sections": sections, "paper": paper, "published": published}
    (out / OUTLINE).write_text(json.dumps(outline), encoding="utf-8")
