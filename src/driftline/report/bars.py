"""Runs side by side, with a panel for each target."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftline.report import style
from driftline.report.comparisons import best_unit, compare
from driftline.report.results import Results, Run
from driftline.report.score_figure import LOWEST

LEVELS = (0.05, 0.01, 0.001)  # a star for each that p is below


def of_runs(results: Results) -> Figure:
    return _panels(results, results.runs)[0]


def of_variants(results: Results) -> tuple[Figure, str]:
    """And the unit of the tests behind its stars."""
    families = results.families("variant")
    runs = [run for base, variants in families for run in (base, *variants)]
    figure, all_axes = _panels(results, runs)
    unit = best_unit(results, len(results.by_day(runs[0], results.targets[0])))
    rows = {run.label: row for row, run in enumerate(runs)}
    for axes, target in zip(all_axes, results.targets, strict=True):
        for base, variants in families:
            tests = compare(results, [(run, base) for run in variants], target, unit)
            for label, p in zip(tests.run, tests.p_holm, strict=True):
                where = axes.get_yaxis_transform()
                axes.text(1.02, rows[label], stars(p), va="center_baseline", transform=where)
    return figure, unit


def stars(p: float) -> str:
    return "*" * sum(p < level for level in LEVELS)


def _panels(results: Results, runs: Sequence[Run]) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(style.WIDTH, 0.2 * len(runs) + 1.3), layout="constrained")
    all_axes = list(figure.subplots(1, len(results.targets), sharey=True, squeeze=False)[0])
    rows, colours = np.arange(len(runs)), [style.colour_of(run) for run in runs]
    for axes, target in zip(all_axes, results.targets, strict=True):
        scores = np.array([results.by_day(run, target).mean(axis=0) for run in runs])
        bars = axes.barh(rows, scores.mean(axis=1), 0.7, color=colours)
        for bar, run in zip(bars, runs, strict=True):
            bar.set_alpha(0.55 if run.base else 1)
        axes.plot(scores, rows, "o", color="k", markersize=1.5, markeredgewidth=0)
        axes.set(title=target, xlabel=results.score_name(target))
        axes.set_xlim(max(np.nanmin(scores, initial=0), LOWEST), 1)
    all_axes[0].set_yticks(rows, [run.label for run in runs])
    all_axes[0].set_ylim(len(runs) - 0.4, -0.6)
    return figure, all_axes
