"""The online protocol's tables: held-in and held-out days, by access class."""

import numpy as np
import pandas as pd

from driftline.report.results import Results
from driftline.report.tables import Table, number, with_spread

ACCESS_ORDER = ["oracle", "few-shot", "zero-shot", "unlabelled"]
DAYS = {"held-in": "source", "held-out": "new"}
METRICS = {
    "r2_all": ("R², all bins", 3),
    "rest_speed": ("Speed at rest", 2),
    "lag_ms": ("Lag (ms)", 0),
}


def online_tables(results: Results, target: str) -> list[Table]:
    if results.settings["protocol"].get("kind") != "online":
        return []
    return [
        _table(results, target, name) for name in DAYS if (results.cases.role == DAYS[name]).any()
    ]


def _table(results: Results, target: str, name: str) -> Table:
    days, rows = (results.cases.role == DAYS[name]).to_numpy(), []
    for run in sorted(results.runs, key=lambda run: ACCESS_ORDER.index(run.access)):
        r2 = results.by_case_and_seed(run, target)[days].mean(axis=1)
        rows.append(
            {"run": run.label, "access": run.access, "r2": r2.mean()}
            | {"r2_sd_over_days": r2.std(ddof=1) if len(r2) > 1 else np.nan}
            | {each: results.by_case_and_seed(run, target, each)[days].mean() for each in METRICS}
        )
    numbers = pd.DataFrame(rows)
    cells = [
        [row.run, row.access, with_spread(row.r2, row.r2_sd_over_days)]
        + [number(getattr(row, metric), digits) for metric, (_, digits) in METRICS.items()]
        for row in numbers.itertuples()
    ]
    which = {"held-in": "the source days' own test parts", "held-out": "the later days"}[name]
    caption = (
        f"{name.capitalize()} days, for {target}: means over {which}, ± SD over days. "
        f"Scored: {results.seconds_scored(target, DAYS[name]):,.0f} s in all. "
        "Speed at rest is the decoded speed in the fifth of all bins where the true one is lowest. "
        "A lag is missing where the correlation has no peak within 500 ms."
    )
    header = ["Method", "Access", "R²", *(title for title, _ in METRICS.values())]
    return Table(f"{name}-{target}", results.marked(caption), numbers, header, cells)
