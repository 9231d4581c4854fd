"""A multi-task source model: what its heads read, and how it places the recordings."""

import math
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure

from driftline.report import style
from driftline.report.results import Diagnostics

MOST_LABELS = 14


def importance(diagnostics: Sequence[Diagnostics]) -> Figure:
    height = sum(0.4 * len(each.heads) + 1.3 for each in diagnostics) + 0.5
    figure = Figure(figsize=(style.WIDTH, height), layout="constrained")
    grid = figure.subplots(2 * len(diagnostics)).reshape(-1, 2)
    colours = mpl.colormaps["viridis"].with_extremes(bad="0.9")
    for pair, each in zip(grid, diagnostics, strict=True):
        maps = {
            "as trained": each.importance,
            "as transferred": np.where(each.selected, each.transferable, np.nan),
        }
        for axes, (title, values) in zip(pair, maps.items(), strict=True):
            image = axes.imshow(values, colours, aspect="auto", interpolation="nearest")
            axes.set_yticks(range(len(values)), [*each.heads, "recording"][: len(values)])
            axes.set_title(f"{each.run.label}, {title}", loc="left")
            figure.colorbar(image, ax=axes, aspect=6, pad=0.01)
    figure.supxlabel("Feature")
    return figure


def recordings(diagnostics: Sequence[Diagnostics]) -> Figure:
    """Colours run in order of date, so that neighbouring days look alike."""
    names = max((each.recordings for each in diagnostics), key=len)
    colours = mpl.colormaps["viridis"].resampled(max(len(names), 2))
    scale = ScalarMappable(BoundaryNorm(np.arange(len(names) + 1) - 0.5, len(names)), colours)
    figure, all_axes = style.panels(len(diagnostics))
    figure.set_size_inches(figure.get_size_inches() + np.array([1.5, 0.5]))
    for axes, each in zip(all_axes, diagnostics, strict=True):
        assert each.points is not None
        places = np.array([names.index(name) for name in each.recordings])[each.days]
        style.scatter(axes, each.points, c=scale.to_rgba(places), s=6)
        axes.set_title(each.run.label)
    every = math.ceil(len(names) / MOST_LABELS)
    bar = figure.colorbar(scale, ax=all_axes, shrink=0.8)
    bar.set_ticks(range(0, len(names), every), labels=names[::every])
    return figure
