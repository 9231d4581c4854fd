"""How figures look, and how they are saved."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from driftline.bundle import Array
from driftline.report.colours import COLOURS
from driftline.report.results import Run

WIDTH = 7.0  # inches: both columns of a paper
# Their number is prime to the colours', so that many methods differ in the pair.
MARKERS = "sDpPoX*"
LINES = {"zero-shot": ":", "rest": "-", "unlabelled": "-", "few-shot": "-.", "oracle": "--"}
# A cyclic map, dimmed so that its palest colour shows on white.
DIRECTIONS = ListedColormap(mpl.colormaps["twilight"](range(510))[:, :3] * 0.88)


@contextmanager
def paper_style() -> Iterator[None]:
    """Starts from the defaults, so that a user's matplotlibrc does not change a stored figure."""
    settings = {
        "font.sans-serif": ["DejaVu Sans"],  # ships with matplotlib
        "font.size": 8,
        "axes.titlesize": 8,
        "figure.labelsize": 8,
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "text.parse_math": False,
    }
    with matplotlib.style.context(["default", sns.axes_style("ticks"), settings]):
        yield


def colour_of(run: Run) -> str:
    return COLOURS[run.colour]


def line_of(run: Run, runs: Sequence[Run]) -> dict[str, Any]:
    """Colour shows the method and dashes the access class; further variants change the marker."""
    alike = [each for each in runs if (each.method, each.access) == (run.method, run.access)]
    marker = MARKERS[(run.colour + alike.index(run)) % len(MARKERS)]
    colour = COLOURS[runs.index(run) % len(COLOURS)] if run.kind == "variant" else colour_of(run)
    return {"color": colour, "linestyle": LINES[run.access], "marker": marker} | (
        {"markerfacecolor": "white", "alpha": 0.6} if run.kind == "tuned" else {}
    )


def plot_seeds(axes: Axes, x: Array, scores: Array, **line: Any) -> None:
    """The mean of (x, seed) scores, in a band of their full range."""
    axes.fill_between(x, scores.min(1), scores.max(1), color=line["color"], alpha=0.2, linewidth=0)
    axes.plot(x, scores.mean(axis=1), linewidth=1.2, markersize=3.5, **line)


def scatter(axes: Axes, points: Array, **look: Any) -> None:
    """(point, 2) coordinates of an embedding, whose axes have no unit."""
    axes.scatter(*points.T, linewidths=0, **look)
    axes.set(xticks=[], yticks=[], box_aspect=1)


def panels(count: int, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """Square panels in even rows of up to five."""
    rows = math.ceil(count / 5)
    columns = math.ceil(count / rows)
    side = min((WIDTH - 1) / columns, 2.2)
    figure = Figure(figsize=(side * columns + 1, side * rows + 0.7), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def save(figure: Figure, folder: Path, name: str, title: str) -> None:
    lines = textwrap.fill(title, width=int(16 * figure.get_figwidth()))
    figure.suptitle(lines, x=0.01, ha="left", fontsize=8)
    for text in figure.findobj(Text):  # A ligature would make the PDF embed its font twice.
        text.set_fontfeatures(["-liga"])
    # Laid out once: with any layout engine, each save would draw the figure twice.
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(folder / f"{name}.png", dpi=200)
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
