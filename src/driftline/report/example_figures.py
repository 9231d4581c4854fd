"""What the decoders do on the last day: their outputs, and the features behind them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from driftline.bundle import Array
from driftline.report import style
from driftline.report.results import Example

PATHS_SHOWN = 24
TRACES_SHOWN = 8
OUTPUTS_SHOWN = 2
BY_DIRECTION = ScalarMappable(Normalize(0, 360), style.DIRECTIONS)


def paths(examples: Sequence[Example]) -> Figure:
    """A two-dimensional target in its plane, trial by trial."""
    first = examples[0]
    trials = _scored_bins(first)[:PATHS_SHOWN]
    colours = BY_DIRECTION.to_rgba(_degrees(np.array([first.truth[t].mean(0) for t in trials])))
    shown = [("true", first.truth), *((each.run.label, each.decoded) for each in examples)]
    figure, all_axes = style.panels(len(shown), sharex=True, sharey=True)
    low, high = np.nanpercentile(first.truth, [0.5, 99.5], axis=0)
    centre, reach = (low + high) / 2, 0.7 * (high - low).max() or 1
    for axes, (title, values) in zip(all_axes, shown, strict=True):
        axes.add_collection(LineCollection([values[t] for t in trials], colors=colours, lw=0.8))
        x_limits, y_limits = np.stack([centre - reach, centre + reach], axis=1)
        axes.set(title=title, xlim=x_limits, ylim=y_limits, aspect="equal")
    figure.supxlabel(f"x ({first.unit})")
    figure.supylabel(f"y ({first.unit})")
    _direction_bar(figure, all_axes)
    return figure


def traces(examples: Sequence[Example]) -> Figure:
    """The first outputs against time, with the trials' windows laid end to end."""
    first = examples[0]
    trials = _scored_bins(first)[:TRACES_SHOWN]
    bins, joins = np.concatenate(trials), np.cumsum([len(trial) for trial in trials])
    seconds = np.insert(np.arange(len(bins)) * first.bin_s, joins, np.nan)
    outputs = min(first.truth.shape[1], OUTPUTS_SHOWN)
    figure = Figure(figsize=(style.WIDTH, 0.8 * len(examples) + 0.9), layout="constrained")
    grid = figure.subplots(len(examples), outputs, sharex=True, sharey="col", squeeze=False)
    for row, example in zip(grid, examples, strict=True):
        for output, axes in enumerate(row):
            truth, decoded = (
                np.insert(values[bins, output], joins, np.nan)
                for values in (example.truth, example.decoded)
            )
            axes.plot(seconds, truth, color="0.86", linewidth=2.5)
            axes.plot(seconds, decoded, color=style.colour_of(example.run), linewidth=1)
        row[0].set_ylabel(example.run.label.replace(" (", "\n("))
    for output, axes in enumerate(grid[0]):
        axes.set_title(f"Output {output + 1} ({first.unit})")
    figure.supxlabel("Time within the scored windows (s)")
    return figure


def features(examples: Sequence[Example]) -> Figure:
    """t-SNE of each network's last hidden layer, coloured by the true target."""
    figure, all_axes = style.panels(len(examples))
    truth = examples[0].all_truth
    if planar := truth.shape[1] == 2:
        values, scale = _degrees(truth), BY_DIRECTION
    else:
        values = truth[:, 0]
        scale = ScalarMappable(Normalize(*np.nanpercentile(values, [0, 100])))
    for axes, example in zip(all_axes, examples, strict=True):
        _scatter(axes, example, values, scale)
        axes.set_title(example.run.label)
    figure.supxlabel("t-SNE 1")
    figure.supylabel("t-SNE 2")
    if planar:
        _direction_bar(figure, all_axes)
    else:
        figure.colorbar(scale, ax=all_axes, label=f"True output 1 ({examples[0].unit})", shrink=0.8)
    return figure


def showcase(examples: Sequence[Example], is_velocity: bool) -> Figure:
    """A column for each run: features by speed, features by direction, and trajectories."""
    first, side = examples[0], min((style.WIDTH - 1) / len(examples), 2.0)
    figure = Figure(figsize=(side * len(examples) + 1, 3 * side + 0.6), layout="constrained")
    grid = figure.subplots(3, len(examples), squeeze=False)
    speeds, trials = np.linalg.norm(first.all_truth, axis=1), _scored_bins(first)[:PATHS_SHOWN]
    by_speed = ScalarMappable(Normalize(0, np.nanpercentile(speeds, 99)))

    def drawn(values: Array) -> list[Array]:
        return [
            values[t].cumsum(axis=0) * first.bin_s if is_velocity else values[t] for t in trials
        ]

    true_paths = drawn(first.truth)
    colours = BY_DIRECTION.to_rgba(_degrees(np.array([first.truth[t].mean(0) for t in trials])))
    low, high = np.percentile(np.concatenate(true_paths), [0, 100], axis=0)
    limits = (low + high) / 2 + 0.6 * ((high - low).max() or 1) * np.array([[-1], [1]])
    unit = (first.unit.removesuffix("/s") if is_velocity else first.unit) or "a.u."
    for (top, middle, bottom), example in zip(grid.T, examples, strict=True):
        top.set_title(example.run.label)
        _scatter(top, example, speeds, by_speed)
        _scatter(middle, example, _degrees(first.all_truth), BY_DIRECTION)
        bottom.add_collection(LineCollection(true_paths, colors="0.88", lw=0.8))
        bottom.add_collection(LineCollection(drawn(example.decoded), colors=colours, lw=0.8))
        bottom.set(xlim=limits[:, 0], ylim=limits[:, 1], box_aspect=1, xlabel=f"x ({unit})")
        bottom.tick_params(labelleft=example is first)
    labels = "t-SNE", "t-SNE", f"y ({unit}); truth in grey"
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label)
    size = f"{'Speed' if is_velocity else 'Distance'} ({first.unit or 'a.u.'})"
    figure.colorbar(by_speed, ax=grid[0], label=size, shrink=0.8, aspect=12)
    _direction_bar(figure, [*grid[1:].flat], aspect=25)
    return figure


def _scatter(axes: Axes, example: Example, values: Array, scale: ScalarMappable) -> None:
    assert example.points is not None
    style.scatter(axes, example.points, c=scale.to_rgba(values[example.bins]), s=4)


def _scored_bins(example: Example) -> list[Array]:
    scored = np.isfinite(example.truth[:, 0])
    trials = [start + np.flatnonzero(scored[start:stop]) for start, stop in example.windows]
    return [bins for bins in trials if len(bins)]


def _degrees(vectors: Array) -> Array:
    return np.degrees(np.arctan2(vectors[:, 1], vectors[:, 0])) % 360


def _direction_bar(figure: Figure, beside: list[Axes], aspect: int = 20) -> None:
    label, ticks = "True direction (°)", range(0, 361, 90)
    figure.colorbar(BY_DIRECTION, ax=beside, label=label, ticks=ticks, shrink=0.8, aspect=aspect)
