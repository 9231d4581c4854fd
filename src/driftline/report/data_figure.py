"""Channels alive, rates and trials, by day."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from driftline.names import naturally
from driftline.report import style
from driftline.report.data_tables import level_name

PALE, BLUE, ORANGE = "0.85", "#0072B2", "#E69F00"
MOST_LABELS = 16


def data_by_day(days: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(style.WIDTH, 4.8), layout="constrained")
    (channels, trials), (rates, each_channel) = figure.subplots(2, 2, sharex=True)
    places = np.arange(len(days))

    channels.bar(places, days.channels, color=PALE, label="In the file")
    channels.bar(places, days.levels.map(len), color=BLUE, label="Alive")
    trials.bar(places, days.trials, color=PALE, label="In the file")
    trials.bar(places, days.calibration_trials, color=BLUE, label="Calibration")
    trials.bar(places, days.test_trials, bottom=days.calibration_trials, color=ORANGE, label="Test")
    for axes, label in (channels, "Channels"), (trials, "Trials"):
        axes.set_ylabel(label)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, handlelength=1, borderpad=0)

    low, median, high = np.transpose(
        [np.quantile([*levels.values()] or [0], [0.25, 0.5, 0.75]) for levels in days.levels]
    )
    rates.errorbar(places, median, [median - low, high - median], fmt="o", color=BLUE, markersize=3)
    rates.set(ylabel=level_name(days), ylim=(0, None))
    _heat_map(each_channel, days)

    every = math.ceil(len(days) / MOST_LABELS)
    names = days.date if days.date.is_unique else days.recording
    for axes in rates, each_channel:
        axes.set_xticks(
            places[::every], names[::every], rotation=45, ha="right", rotation_mode="anchor"
        )
    return figure


def _heat_map(axes: Axes, days: pd.DataFrame) -> None:
    if (days.match == "none").all():
        table = pd.DataFrame([pd.Series(sorted(levels.values())) for levels in days.levels])
        axes.set_ylabel("Units, sorted by level")
    else:
        table = pd.DataFrame(days.levels.tolist())
        table = table[sorted(table.columns, key=naturally)]
        axes.set_ylabel("Channels, in order")
    if table.size:
        values, norm = table.to_numpy(float).T, PowerNorm(0.5, vmin=0)
        image = axes.imshow(
            values, "viridis", norm, aspect="auto", origin="lower", interpolation="nearest"
        )
        axes.figure.colorbar(image, ax=axes, label=level_name(days))
