"""Which figures a target gets, and what their captions say."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from driftline.report import example_figures, style
from driftline.report.data_figure import data_by_day
from driftline.report.results import Results
from driftline.report.score_figure import LOWEST, score_by_day
from driftline.report.sweep_figure import sweeps
from driftline.scoring.metrics import is_velocity


class SavedFigure(NamedTuple):
    png: Path
    caption: str


def save_figures(results: Results, target: str, folder: Path) -> list[SavedFigure]:
    saved = []
    with style.paper_style():
        for kind, figure, title, caption in _figures(results, target):
            name = f"{results.prefix}{kind}-{target}"
            style.save(figure, folder, name, results.marked(title))
            saved.append(SavedFigure(folder / f"{name}.png", caption))
    return saved


def save_data_figure(results: Results, folder: Path) -> SavedFigure:
    with style.paper_style():
        title = "The recordings." + " Simulated data." * results.simulated
        style.save(data_by_day(results.recordings), folder, f"{results.prefix}data", title)
    caption = (
        "A channel is alive if it fires at 0.5 Hz or more or, for other signals, if it varies. "
        "Levels are over all observed bins of the "
        "live channels: the median and the quartiles, then each channel. Dead ones are blank."
    )
    return SavedFigure(folder / f"{results.prefix}data.png", caption)


def _figures(results: Results, target: str) -> Iterator[tuple[str, Figure, str, str]]:
    if not (results.scores.target == target).any():
        return
    yield (
        "r2",
        score_by_day(results, target),
        f"Decoding {target} as the recordings drift.",
        "Lines are means over seeds, and bands their full range. Scores equally far from their "
        "source are averaged first. A source day is scored on its own "
        f"test part, before any adaptation. A mean below {LOWEST} is drawn as ▼ on the axis.",
    )
    if results.families("sweep"):
        yield (
            "sensitivity",
            sweeps(results, target),
            f"Sensitivity of decoding {target}.",
            "Test scores, which select nothing. Bands are the full range over seeds, and a ring "
            "marks the unchanged method.",
        )
    examples, last_day = results.examples[target], results.example_day
    if examples and examples[0].truth.shape[1] == 2:
        yield (
            "trajectories",
            example_figures.paths(examples),
            f"Decoded {target} on {last_day}.",
            "The first test trials of the last day, from the first seed.",
        )
    if examples:
        yield (
            "traces",
            example_figures.traces(examples),
            f"Decoded {target} on {last_day}, over the truth in pale grey.",
            "The first test trials of the last day against time, from the first seed.",
        )
    if embedded := [example for example in examples if example.points is not None]:
        yield (
            "tsne",
            example_figures.features(embedded),
            f"Features for {target} on {last_day}.",
            "t-SNE of each network's last hidden layer on evenly spaced test bins of the last day, "
            "from the first seed. Each panel is embedded on its own.",
        )
    shown = [
        each for label in results.showcase for each in embedded if each.run is results.run(label)
    ]
    if shown and shown[0].truth.shape[1] == 2:
        yield (
            "showcase",
            example_figures.showcase(shown, is_velocity(target, shown[0].unit)),
            f"Features and trajectories for {target} on {last_day}.",
            "t-SNE of the features by the target's size and by its direction, then the first test "
            "trials, from the first seed. A velocity is summed into a path.",
        )
