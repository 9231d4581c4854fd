"""Paired tests between runs, over days and, apart from those, over seeds."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from driftline.bundle import Array
from driftline.report.results import Results, Run
from driftline.report.tables import MISSING, Table, number, signed
from driftline.scoring.statistics import FEWEST_UNITS, LEVEL, estimate, holm

ENOUGH_UNITS = 10  # With fewer, finding no difference says little.
TOO_FEW = "too few {} to tell"
COLUMNS = ["run", "other", "difference", "low", "high", "p", "units", "p_holm", "verdict"]


def paired_tests(differences: Sequence[Array], unit: str = "days") -> pd.DataFrame:
    """One family of paired tests, with a verdict on each."""
    found = pd.DataFrame(map(estimate, differences), columns=COLUMNS[2:7])
    found["p_holm"] = holm(found.p.tolist())
    found["verdict"] = [
        _verdict(row.difference, row.p_holm, row.units, unit) for row in found.itertuples()
    ]
    found.loc[[not each.any() for each in differences], "verdict"] = "identical"
    return found


def compare(
    results: Results, pairs: Sequence[tuple[Run, Run]], target: str, unit: str = ""
) -> pd.DataFrame:
    """Over days or people, unless the unit is seeds."""
    unit = unit or results.words.many
    pairs = [pair for pair in pairs if not any(run.on_other_trials for run in pair)]
    runs = {run.label: run for pair in pairs for run in pair}
    scores = {label: results.by_day(run, target) for label, run in runs.items()}
    axis = int(unit != "seeds")
    differences = [(scores[a.label] - scores[b.label]).mean(axis=axis) for a, b in pairs]
    found = paired_tests(differences, unit)
    labels = {"run": [a.label for a, _ in pairs], "other": [b.label for _, b in pairs]}
    return found.assign(**labels)[COLUMNS]


def best_unit(results: Results, days: int) -> str:
    """Days where there are enough for a test; otherwise seeds, which speak of those days only."""
    return results.words.many if days >= FEWEST_UNITS else "seeds"


def all_pairs(results: Results) -> list[tuple[Run, Run]]:
    return list(combinations(results.runs[::-1], 2))


def comparison_tables(results: Results, target: str) -> list[Table]:
    """Against the reference, if the study named one before the scores; else of all pairs."""
    pairs, family = all_pairs(results), "all pairs"
    if reference := results.run(results.reference):
        pairs = [(reference, run) for run in results.runs if run is not reference]
        family = "these pairs"
    corrected = f"Paired t-tests, with p corrected by Holm's method for {family}."
    what = f"Differences in {results.score_name(target)} for {target}"
    words = results.words
    captions = {
        words.many: f"{what}, with {words.many} as the independent unit. {corrected}",
        "seeds": f"{what}, over seeds. They hold for these recordings "
        f"only, and say nothing of another {words.one}. {corrected}",
    }
    tables = []
    for unit, caption in captions.items():
        found = compare(results, pairs, target, unit)
        cells = [[row.run, row.other, *outcome_cells(row)] for row in found.itertuples()]
        header = ["Method", "Against", *TEST_HEADER]
        name = f"tests-{unit}-{target}"
        tables.append(Table(name, results.marked(caption), found, header, cells))
    return tables if tables[0].cells else []


def day_tests(results: Results, target: str) -> list[Table]:
    """The reference against each other run, on each later day."""
    reference, days = results.run(results.reference), results.cases.query("role == 'new'")
    others = [run for run in results.runs if run is not reference and not run.leaky]
    if not reference or not others or results.settings["seeds"] < FEWEST_UNITS:
        return []
    own = results.on_later_days(reference, target)
    found = paired_tests(
        [day for run in others for day in own - results.on_later_days(run, target)], "seeds"
    )
    pairs = pd.concat([days[["source", "recording"]].assign(other=run.label) for run in others])
    found = pairs.reset_index(drop=True).join(found)
    cells = [[row.other, row.recording, *outcome_cells(row)] for row in found.itertuples()]
    one = results.words.one
    caption = (
        f"{reference.label} against each other run on {target}, {one} by {one}. Paired t-tests "
        "over seeds, with p corrected by Holm's method for the whole table."
    )
    header = ["Against", "Recording", *TEST_HEADER]
    return [Table(f"tests-by-{one}-{target}", results.marked(caption), found, header, cells)]


TEST_HEADER = ["Difference", "95% interval", "p", "Verdict"]


def outcome_cells(row: pd.Series) -> list[str]:
    interval = f"{signed(row.low)} to {signed(row.high)}" if np.isfinite(row.low) else MISSING
    p = "< 0.001" if row.p_holm < 0.001 else number(row.p_holm)
    return [signed(row.difference), interval, p, row.verdict]


def _verdict(difference: float, p: float, units: int, unit: str) -> str:
    if np.isnan(difference):
        return "no score"
    if p < LEVEL:
        return "ahead" if difference > 0 else "behind"
    if unit != "seeds":
        return TOO_FEW.format(unit) if units < ENOUGH_UNITS else "no clear difference"
    return "seeds cannot tell" if np.isnan(p) else "no clear difference"
