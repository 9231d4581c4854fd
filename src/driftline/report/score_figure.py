"""Score against days since training, or for each held-out person."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from driftline.bundle import Array
from driftline.report import style
from driftline.report.results import Results, Run
from driftline.scoring.statistics import estimate

LOWEST = -0.5  # R² has no floor, and one failed day would flatten all the other lines.
CLOSEST_TICKS = 0.04  # as a share of the axis
MOST_NAMES = 30


def score_by_day(results: Results, target: str, runs: Sequence[Run]) -> Figure:
    """Another subject's or task's recordings are in their own order: no time links them."""
    figure = Figure(figsize=(style.WIDTH, max(3.0, 0.19 * len(runs) + 0.7)), layout="constrained")
    axes, cases = figure.subplots(), results.cases
    places = (cases.role != "source").cumsum() if results.is_transfer else cases.days
    days = np.unique(places[places > 0] if results.is_transfer else places)
    for run in runs:
        by_case = results.by_case_and_seed(run, target)
        scores = np.array([by_case[places == day].mean(axis=0) for day in days])
        line = style.line_of(run, runs)
        style.plot_seeds(axes, days, scores, label=run.label, **line)
        below = days[scores.mean(axis=1) < LOWEST]
        floor = np.full(len(below), LOWEST)
        axes.plot(below, floor, "v", color=line["color"], clip_on=not len(below))
    for index, day in enumerate(np.unique(places[cases.role == "validation"])):
        label = None if index else "validation day"
        axes.axvline(day, color="0.88", linewidth=7, zorder=0, label=label)
    if results.is_transfer:
        axes.set_xticks(days, cases.recording[places > 0], rotation=30, ha="right")
    else:
        _as_days(axes, days)
    axes.set_ylim(max(min(axes.get_ylim()[0], 0), LOWEST), 1)
    axes.axhline(0, color="0.8", linewidth=0.6, zorder=0)
    axes.set_ylabel(_score_label(results, target))
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=3)
    return figure


def score_by_person(results: Results, target: str, runs: Sequence[Run]) -> Figure:
    figure = Figure(figsize=(style.WIDTH, max(3.0, 0.19 * len(runs) + 0.7)), layout="constrained")
    axes, of_means = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])
    names, shifts = results.cases.recording, np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
    places = np.arange(len(names))
    for run, shift, marker in zip(runs, shifts, cycle(style.MARKERS)):
        scores = results.by_day(run, target).mean(axis=1)
        look = style.line_of(run, runs) | {"linestyle": "none", "marker": marker, "markersize": 3}
        axes.plot(places + shift, scores, **look)
        mean, low, high, *_ = estimate(scores)
        of_means.errorbar(shift, mean, (high - low) / 2, label=run.label, linewidth=1, **look)
    for found in results.confusions.get(target, [])[:1]:
        for each in axes, of_means:
            each.axhline(1 / len(found.counts), color="0.6", linewidth=0.6, zorder=1)
    for place in places[1::2]:
        axes.axvspan(place - 0.5, place + 0.5, color="0.95", linewidth=0, zorder=0)
    every = math.ceil(len(names) / MOST_NAMES)
    axes.set_xticks(places[::every], names[::every], rotation=90)
    axes.set(xlim=(-0.5, len(names) - 0.5), ylabel=_score_label(results, target))
    axes.set_ylim(max(min(axes.get_ylim()[0], 0), LOWEST), 1.02)
    of_means.set(xticks=[0], xticklabels=["Mean"], xlim=(-0.35, 0.35))
    of_means.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    return figure


def _score_label(results: Results, target: str) -> str:
    return "Accuracy" if target in results.confusions else "R² (variance-weighted)"


def _as_days(axes: Axes, days: Array) -> None:
    axes.set_xscale("function", functions=(_root, lambda x: x * np.abs(x)))
    margin = 0.03 * (np.ptp(_root(days)) or 1)
    low, high = _root(days[[0, -1]]) + np.array([-margin, margin])
    axes.set_xlim(low * abs(low), high * abs(high))
    axes.xaxis.set_major_locator(FixedLocator(_spaced(days)))
    axes.set_xlabel("Days since training (square-root scale)")


def _root(days: Array) -> Array:
    return np.sign(days) * np.sqrt(np.abs(days))


def _spaced(days: Array) -> list[int]:
    """The recorded days, without those whose labels would overlap."""
    ticks = [days[0]]
    for day in days[1:]:
        if _root(day) - _root(ticks[-1]) > CLOSEST_TICKS * np.ptp(_root(days)):
            ticks.append(day)
    return ticks
