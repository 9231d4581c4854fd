"""Means over the later days, and the sentences that say who won."""

from typing import Any

import numpy as np
import pandas as pd

from driftline.report.comparisons import TOO_FEW, all_pairs, compare
from driftline.report.results import METRIC_NAMES, Results, Run
from driftline.scoring.statistics import estimate

TIE = 0.0005  # less than the last digit shown
FAILED, FLAT = "it failed, as training diverged", "the target is flat"


def summarise(results: Results) -> pd.DataFrame:
    """A row for each run and target. One missing day or diverged seed makes a mean NaN."""
    return pd.DataFrame(
        _row(results, run, target) for run in results.all_runs for target in results.targets
    )


def _row(results: Results, run: Run, target: str) -> dict[str, Any]:
    by_day = {each: results.by_day(run, target, each) for each in results.metrics(target)}
    main = results.metrics(target)[0]
    score, over_days = by_day[main].mean(axis=0), estimate(by_day[main].mean(axis=1))
    had = results.scores.query("run == @run.label and target == @target and role == 'new'")
    return {
        "dataset": results.name,
        "run": run.label,
        "method": run.method,
        "variant": run.variant,
        "access": run.access,
        "kind": run.kind,
        "target": target,
        "metric": main,
        "score": score.mean(),
        "median": np.median(by_day[main], axis=0).mean(),
        "sd_over_seeds": score.std(ddof=1) if len(score) > 1 else np.nan,
        "score_low": np.maximum(over_days.low, 0 if main == "accuracy" else -np.inf),
        "score_high": np.minimum(over_days.high, 1),
        "days": over_days.units,
        "unit": results.words.many,
        **{m: by_day[m].mean() if m in by_day else np.nan for m in METRIC_NAMES},
        "labelled_seconds": had.labelled_seconds.mean(),
        "unlabelled_seconds": had.unlabelled_seconds.mean(),
        "offline": run.offline,
        "leaky": run.leaky,
        "simulated": results.simulated,
        "why_missing": _why_missing(results, run, target) if np.isnan(score).any() else "",
    }


def verdict(results: Results, summary: pd.DataFrame, target: str) -> str:
    """Runs that had a new day's labels compete only with each other."""
    fair = summary.run.isin([run.label for run in results.runs if not run.leaky])
    ranked = summary[fair & (summary.target == target) & summary.score.notna()]
    ranked = ranked.sort_values("score", ascending=False, kind="stable")
    groups = {
        f"Without the new {results.words.one}'s labels": ranked[ranked.labelled_seconds == 0],
        "With labels": ranked[ranked.labelled_seconds > 0],
    }
    sentences = [
        f"{opening}, {_winner(results, group, target)}."
        for opening, group in groups.items()
        if len(group)
    ]
    return " ".join(sentences) or f"No method has a score on every {results.words.new_one}."


def missing_scores(results: Results) -> list[str]:
    """Why each missing score is missing."""
    missing = results.declined.groupby(["run", "declined", "job_failed"], sort=False)
    notes = [
        f"{run} {'has no result for' if failed else 'declined'} {', '.join(days)}: {why}."
        for (run, why, failed), days in missing.recording.unique().items()
    ]
    undefined = results.scores.query("metric in ('r2', 'accuracy') and value != value")
    for (run, target, failed), rows in undefined.groupby(["run", "target", "failed"]):
        seeds, days = (", ".join(map(str, rows[each].unique())) for each in ("seed", "recording"))
        why = f"{FAILED} (seed {seeds})" if failed else FLAT
        notes.append(
            f"{run} has no {results.score_name(target)} for {target} on {days}, "
            f"and so no mean: {why}."
        )
    return notes


def _why_missing(results: Results, run: Run, target: str) -> str:
    own = "run == @run.label and target == @target"
    otherwise = FAILED if results.scores.query(own).failed.any() else FLAT
    return next(iter(results.declined.query(own).declined), otherwise)


def _winner(results: Results, ranked: pd.DataFrame, target: str) -> str:
    best = ranked.iloc[0]
    mean = f"a mean {results.score_name(target)} of {best.score:.3f}"
    if len(ranked) == 1:
        return f"{best.run} scores {mean}"
    second = ranked.iloc[1]
    if best.score - second.score < TIE:
        return f"{best.run} and {second.run} tie at {mean}"
    runs = {run.label: run for run in results.runs}
    a, b = (results.by_day(runs[row.run], target).mean(axis=1) for row in (best, second))
    # The pair was picked by its scores, so the correction is for all pairs.
    tests, pair = compare(results, all_pairs(results), target), [best.run, second.run]
    (test,) = tests.verdict[tests.run.isin(pair) & tests.other.isin(pair)]
    is_unclear = test in (TOO_FEW.format(results.words.many), "no clear difference")
    chance = test if is_unclear else "more than chance"
    return (
        f"{best.run} wins with {mean}. It leads {second.run} by "
        f"{best.score - second.score:.3f}, and is ahead on {(a > b).sum()} of {len(a)} "
        f"{results.words.new_many}: {chance}"
    )
