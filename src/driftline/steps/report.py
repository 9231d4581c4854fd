"""Stored results become the folder that users see."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from driftline.report.contents import contents
from driftline.report.load import load_results
from driftline.report.page import render_page
from driftline.report.published import Paper
from driftline.report.sections import save_section
from driftline.report.summary import summarise
from driftline.report.tables import write_csv

SCORE_COLUMNS = [
    *("dataset", "source", "recording", "method", "variant", "access", "seed", "target"),
    *("metric", "value", "role", "days", "labelled_seconds", "unlabelled_seconds"),
    *("scored_seconds", "offline", "simulated", "leaky", "failed"),
]


def report(
    out: Path,
    *,
    name: str,
    descriptions: list[dict[str, Any]],
    published: dict[str, Any] | None,
    datasets: list[dict[str, Any]],
    partial: bool = False,
) -> None:
    results = [
        load_results(each, **paths) for each, paths in zip(descriptions, datasets, strict=True)
    ]
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True)
    write_csv(pd.concat(each.scores[SCORE_COLUMNS] for each in results), out / "scores.csv")
    summaries = [summarise(each) for each in results]
    sections = [save_section(*each, out) for each in zip(results, summaries, strict=True)]
    write_csv(pd.concat(summaries).round(6), out / "tables/summary.csv")

    paper = []
    if published:
        beside = Paper(published, results)
        paper = [beside.claims(), *beside.tables()]
    for table in paper:
        table.save(out / "tables")
    listed = contents(sections, paper, published)
    (out / "contents.json").write_text(json.dumps(listed, indent=1), encoding="utf-8")
    page = render_page("page", name=name, sections=sections, paper=paper, partial=partial)
    (out / "report.html").write_text(page, encoding="utf-8")
