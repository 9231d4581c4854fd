"""A model that adapts to rest: its two kinds of feature, and the signals that it makes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from driftline.bundle import Array
from driftline.report import colours, style
from driftline.report.results import RestDiagnostics

CHANNELS_SHOWN, CLASSES_SHOWN = 3, 4
APART = 9  # between channels, in the epoch's own root mean square
COLOURS = colours.COLOURS[1:5] + colours.COLOURS[6:]  # Black is the held-out person's.
OF_CLASSES = ("#CC3311", "#004488", "#997700", "#117733")


def features(diagnostics: Sequence[RestDiagnostics]) -> Figure:
    figure = Figure(figsize=(style.WIDTH, 1.9 * len(diagnostics) + 1.1), layout="constrained")
    grid = figure.subplots(len(diagnostics), 4, squeeze=False)
    for row, each in zip(grid, diagnostics, strict=True):
        row[0].set_ylabel(each.run.label)
        for (by_class, by_person), (kind, found) in zip(
            row.reshape(2, 2), each.embeddings.items(), strict=True
        ):
            _scatter(by_class, found.points, found.classes, each.classes, OF_CLASSES)
            colours = [*COLOURS[: len(each.people) - 1], "k"]
            _scatter(by_person, found.points, found.people, each.people, colours)
            by_class.set_title(f"{kind.capitalize()} features, by class")
            by_person.set_title(f"{kind.capitalize()} features, by person")
    classes, people = (axes.get_legend_handles_labels() for axes in grid[0, :2])
    figure.legend(*classes, loc="outside lower left", ncols=2, markerscale=2.5, columnspacing=0.6)
    figure.legend(*people, loc="outside lower right", ncols=5, markerscale=2.5, columnspacing=0.6)
    return figure


def signals(diagnostics: Sequence[RestDiagnostics]) -> Figure:
    figure = Figure(figsize=(style.WIDTH, 1.8 * len(diagnostics) + 0.8), layout="constrained")
    columns = 2 + min(len(diagnostics[0].classes), CLASSES_SHOWN)
    grid = figure.subplots(len(diagnostics), columns, sharey="row", squeeze=False)
    for row, each in zip(grid, diagnostics, strict=True):
        shown = np.argsort(-np.abs(each.made - each.rest).sum(axis=(0, 2)))[:CHANNELS_SHOWN]
        seconds = np.arange(each.rest.shape[1]) / each.rate_hz
        offsets = -APART * np.arange(len(shown))
        changes = (each.made - each.rest)[:, shown]
        largest = np.abs(changes).max() or 1
        gain = max(int(APART / 2 / largest), 1) if np.isfinite(largest) else 1
        for change, colour in zip(changes, OF_CLASSES, strict=False):
            row[-1].plot(seconds, gain * change.T + offsets, color=colour, linewidth=0.5)
        row[-1].set_title(f"the changes, × {gain}")
        for axes in row[:-1]:
            shade = "k" if axes is row[0] else "0.75"
            axes.plot(seconds, each.rest[shown].T + offsets, color=shade, linewidth=0.5)
        for axes, made, name, colour in zip(
            row[1:-1], each.made, each.classes, OF_CLASSES, strict=False
        ):
            axes.plot(seconds, made[shown].T + offsets, color=colour, linewidth=0.5)
            axes.set_title(name)
        row[0].set(title="rest", ylabel=each.run.label)
        row[0].set_yticks(offsets, [each.channels[i].removeprefix("electrode ") for i in shown])
    figure.supxlabel("Time (s)")
    return figure


def _scatter(
    axes: Axes, points: Array, groups: Array, names: Sequence[str], colours: Sequence[str]
) -> None:
    for index, name in enumerate(names):
        colour = colours[index % len(colours)]
        style.scatter(axes, points[groups == name], color=colour, s=5, label=name)
