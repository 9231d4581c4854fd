"""The tables: numbers for CSV, and cells for Markdown, LaTeX and the page."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pylatexenc.latexencode import unicode_to_latex
from tabulate import tabulate

from driftline.report.results import METRIC_NAMES, Results
from driftline.scoring.statistics import FEWEST_UNITS
from driftline.spreadsheet import to_csv

MISSING = "–"
MARKDOWN_SIGNS = re.compile(r"[\\`*_|<>\[\]&$~]")


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    numbers: pd.DataFrame
    header: list[str]
    cells: list[list[str]]
    prose: bool = False  # Its cells are sentences.

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns what the page needs."""
        write_csv(self.numbers.round(6), folder / f"{self.name}.csv")
        caption, *_ = _for_markdown([self.caption])
        rows, header = map(_for_markdown, self.cells), _for_markdown(self.header)
        markdown = tabulate(rows, header, "pipe", disable_numparse=True)
        (folder / f"{self.name}.md").write_text(f"{caption}\n\n{markdown}\n", encoding="utf-8")
        (folder / f"{self.name}.tex").write_text(self._latex(), encoding="utf-8")
        shown = {key: getattr(self, key) for key in ("caption", "header", "cells", "prose")}
        return shown | {"file": f"tables/{self.name}"}

    def _latex(self) -> str:
        header, *rows = (
            " & ".join(map(_for_latex, row)) + r" \\" for row in [self.header, *self.cells]
        )
        lines = [r"\begin{table}", r"\centering", rf"\caption{_for_latex(self.caption)}"]
        lines += [rf"\begin{{tabular}}{{{'l' * len(self.header)}}}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        return "\n".join([*lines, ""])


def write_csv(table: pd.DataFrame, path: Path) -> None:
    path.write_bytes(to_csv(list(table.columns), table.to_dict("records")))


def summary_table(results: Results, summary: pd.DataFrame) -> Table:
    scores = [
        f"{target} {title}"
        for target in results.targets
        for first, second, *_ in [map(METRIC_NAMES.get, results.metrics(target))]
        for title in (first, "95% interval", second)
    ]
    header = ["Method", *scores, "Access", "Labelled (s)", "Unlabelled (s)"]
    cells, words = [], results.words
    for label, own in summary[summary.kind.isin(["listed", "tuned"])].groupby("run", sort=False):
        seconds = own.labelled_seconds.mean(), own.unlabelled_seconds.mean()
        row = [str(label)]
        for each in own.itertuples():
            if np.isfinite(each.score_low):
                interval = f"{each.score_low:.2f} to {each.score_high:.2f}"
            else:
                interval = f"too few {words.many}" if each.days < FEWEST_UNITS else MISSING
            second = getattr(each, results.metrics(each.target)[1])
            row += [with_spread(each.score, each.sd_over_seeds), interval, number(second)]
        cells.append([*row, own.access.iloc[0], *(number(each, 0) for each in seconds)])
    caption = (
        f"Means over the {words.new_many}, ± SD over seeds. Intervals treat {words.many} as the "
        f"independent unit. The seconds are what a run was handed from each new {words.one}, on "
        "average."
    )
    return Table("summary", results.marked(caption), summary, header, cells)


def day_table(results: Results, target: str) -> Table:
    cases, frames = results.cases, []
    for run in results.runs:
        scores = pd.DataFrame(results.by_case_and_seed(run, target))
        frames.append(
            cases.assign(
                run=run.label,
                score=scores.mean(axis=1, skipna=False),
                sd_over_seeds=scores.std(axis=1, skipna=False),
                offline=run.offline,
                simulated=results.simulated,
            )
        )
    with_role = cases.recording + " (" + cases.role + ")"
    columns = {"Recording": cases.recording.where(cases.role == "new", with_role)}
    if not results.is_cross_subject:
        if cases.source.nunique() > 1:
            columns["Source"] = cases.source.map(_first_to_last)
        columns["Day"] = cases.days.astype(str)
    texts = [map(with_spread, frame.score, frame.sd_over_seeds) for frame in frames]
    cells = [list(row) for row in zip(*columns.values(), *texts, strict=True)]
    later = [results.by_day(run, target) for run in results.runs]
    for name in ("Mean", "Median"):
        seeds = [pd.DataFrame(each).agg(name.lower(), skipna=False) for each in later]
        both = [with_spread(each.mean(skipna=False), each.std(skipna=False)) for each in seeds]
        cells.append([name, *[""] * (len(columns) - 1), *both])
    header = [*columns, *(run.label for run in results.runs)]
    if len(header) > len(cells) + 1:  # A long table fits a page better than a wide one.
        header, *cells = (list(column) for column in zip(header, *cells, strict=True))
    caption = results.marked(
        f"The {results.score_name(target)} for {target} on each test part, ± SD over seeds. "
        f"The mean and median are over the {results.words.new_many}, for each seed."
    )
    name = f"{results.metrics(target)[0]}-{target}"
    return Table(name, caption, pd.concat(frames), header, cells)


def _first_to_last(source: str) -> str:
    names = source.split("+")
    return f"{names[0]} to {names[-1]}" if names[2:] else source


def number(value: float, digits: int = 3) -> str:
    return f"{value:.{digits}{'f' if abs(value) < 1e6 else 'e'}}" if np.isfinite(value) else MISSING


def signed(value: float) -> str:
    return f"{value:+.3f}" if np.isfinite(value) else MISSING


def with_spread(mean: float, spread: float) -> str:
    return number(mean) + (f" ± {spread:.3f}" if np.isfinite(spread) else "")


def _for_markdown(texts: list[str]) -> list[str]:
    return [MARKDOWN_SIGNS.sub(r"\\\g<0>", text) for text in texts]


def _for_latex(text: str) -> str:
    """In braces, or a row's leading `[` or `*` would be an argument of the line break before it."""
    escaped = unicode_to_latex(text, unknown_char_warning=False).replace("|", r"\textbar{}")
    return f"{{{escaped}}}"
