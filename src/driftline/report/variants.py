"""Tables of a method's variants and sweeps, and of what tuning chose."""

import pandas as pd

from driftline.report.comparisons import TEST_HEADER, compare, outcome_cells
from driftline.report.page import as_typed
from driftline.report.results import METRIC_NAMES, Results
from driftline.report.tables import MISSING, Table, number, with_spread


def variant_table(results: Results, summary: pd.DataFrame, target: str, kind: str) -> list[Table]:
    """Each variant, or each value of a sweep, beside its base. One base's tests are one family."""
    means, cells, frames = summary[summary.target == target].set_index("run"), [], []
    for base, runs in results.families(kind):
        tests = compare(results, [(run, base) for run in runs], target).set_index("run")
        frames.append(means.loc[[run.label for run in (base, *runs)]].join(tests).reset_index())
        for run in base, *runs:
            row = means.loc[run.label]
            scores = [with_spread(row.score, row.sd_over_seeds)]
            scores += [number(row[each]) for each in results.metrics(target)[1:]]
            untested = [MISSING] * 3 + ["leaky" if run.leaky else MISSING]
            test = outcome_cells(tests.loc[run.label]) if run.label in tests.index else untested
            cells.append([run.label, *scores, *test])
    if not cells:
        return []
    name, what = {
        "variant": ("ablation", "Variants"),
        "sweep": ("sensitivity", "Sweeps, which show test scores and select nothing,"),
    }[kind]
    caption = (
        f"{what} for {target}: means over the {results.words.new_many}, ± SD over seeds. "
        f"Differences in {results.score_name(target)} are from the unchanged method, by paired "
        f"t-tests over {results.words.many} with Holm's correction."
    ) + results.variant_marks * (kind == "variant")
    header = ["Method", *(METRIC_NAMES[each] for each in results.metrics(target)), *TEST_HEADER]
    return [Table(f"{name}-{target}", results.marked(caption), pd.concat(frames), header, cells)]


def rest_table(results: Results, target: str) -> list[Table]:
    """Each run that adapts to rest, against its own model before that."""
    pairs = [
        (base, run)
        for base, runs in results.families("variant")
        for run in runs
        if "access" in run.changes
    ]
    if not pairs:
        return []
    found = compare(results, pairs, target)
    means = {run.label: results.by_day(run, target).mean() for pair in pairs for run in pair}
    found = found.assign(after=found.run.map(means), before=found.other.map(means))
    cells = [
        [row.run, number(row.before), number(row.after), *outcome_cells(row)]
        for row in found.itertuples()
    ]
    caption = (
        f"The gain from rest, in {results.score_name(target)} for {target}: each model before and "
        f"after adaptation. Paired t-tests over {results.words.many}, with Holm's correction."
    )
    header = ["Method", "Before", "After", "Gain", *TEST_HEADER[1:]]
    return [Table(f"rest-{target}", results.marked(caption), found, header, cells)]


def tuning_table(results: Results) -> list[Table]:
    rows = [
        {
            "run": each.run.label,
            "target": each.target,
            "source": each.source,
            "candidates": len(each.scores),
            "chosen": as_typed(each.run.candidates[each.chosen]) if each.chosen else "as listed",
            "validation_score": each.scores[each.chosen],
            "validation_score_as_listed": each.scores[0],
        }
        for each in results.choices
    ]
    if not rows:
        return []
    header = ["Method", "Target", "Source", "Candidates", "Chosen", "Its score", "Score as listed"]
    cells = [[number(v) if isinstance(v, float) else str(v) for v in row.values()] for row in rows]
    where = "the last third of the last source day's calibration part"
    where = "the validation days" if results.settings["protocol"]["validation_days"] else where
    absent = "No test day"
    if results.is_cross_subject:
        where, absent = "the last fifth of each fold's source people", "No held-out person"
    caption = f"What tuning chose, by R² or accuracy on {where}. {absent} played a part."
    return [Table("tuning", results.marked(caption), pd.DataFrame(rows), header, cells)]
