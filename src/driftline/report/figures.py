"""Which figures a study and its targets get, and what their captions say."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from driftline.report import bars, diagnostics, example_figures, rest_figures, style
from driftline.report.confusion_figure import confusions
from driftline.report.data_figure import data_by_day
from driftline.report.results import Results
from driftline.report.score_figure import LOWEST, score_by_day, score_by_person
from driftline.report.sweep_figure import sweeps
from driftline.scoring.metrics import is_velocity

Drawn = tuple[str, Figure, str, str]  # its name, the figure, its title and its caption
Saved = list[dict[str, str]]  # each one's file and caption, and what it is a figure `of`


def save_figures(results: Results, kind: str, folder: Path) -> Saved:
    """Of the `scores` and predictions, or of the networks' `features`, which take far longer."""
    of_features = kind == "features"
    whole = chain(_of_diagnostics(results), _of_rest(results)) if of_features else _of_all(results)
    groups = [("study", "", whole)]
    for target in [each for each in results.targets if (results.scores.target == each).any()]:
        if of_features:
            drawn: Iterator[Drawn] = _of_features(results, target)
        else:
            shown = _of_classes if target in results.confusions else _of_examples
            drawn = chain(_of_scores(results, target), shown(results, target))
        groups.append((f"target {target}", f"-{target}", drawn))
    saved = []
    with style.paper_style():
        for of, suffix, drawn in groups:
            for name, figure, title, caption in drawn:
                stem = results.prefix + name + suffix
                style.save(figure, folder, stem, results.marked(title))
                saved.append({"file": f"figures/{stem}", "caption": caption, "of": of})
    return saved


def save_data_figure(recordings: pd.DataFrame, dataset: str, folder: Path) -> Saved:
    name = f"{dataset}-data" if dataset else "data"
    with style.paper_style():
        title = "The recordings." + " Simulated data." * bool(recordings.simulated.any())
        style.save(data_by_day(recordings), folder, name, title)
    caption = (
        "A channel is alive if it fires at 0.5 Hz or more or, for other signals, if it varies. "
        "Levels are over all observed bins of the "
        "live channels: the median and the quartiles, then each channel. Dead ones are blank."
    )
    return [{"file": f"figures/{name}", "caption": caption, "of": "data"}]


def _of_all(results: Results) -> Iterator[Drawn]:
    if results.confusions and results.examples and len(results.scores):
        yield (
            "scores",
            bars.of_runs(results),
            f"Every target on the {results.words.new_many}.",
            f"Means over {results.words.many} and seeds; a dot is one seed. Bars end at {LOWEST}.",
        )
    if results.families("variant"):
        figure, unit = bars.of_variants(results)
        yield (
            "ablation",
            figure,
            f"Variants. *, ** and *** mark p < 0.05, 0.01 and 0.001, over {unit}."
            + results.variant_marks,
            f"Means over the {results.words.new_many}; a dot is one seed. Each is tested against "
            "the unchanged method, by paired t-tests with Holm's correction for each method "
            "and target." + " Tests over seeds hold for these recordings only." * (unit == "seeds"),
        )


def _of_diagnostics(results: Results) -> Iterator[Drawn]:
    if results.diagnostics:
        yield (
            "importance",
            diagnostics.importance(results.diagnostics),
            "How much each head reads each feature, before and after selection.",
            "The source model of the first seed. Above, the mean size of each feature's weights "
            "into each head. Below, the same less the identity head's, for the features that are "
            "fine-tuned; the rest are grey.",
        )
    if embedded := [each for each in results.diagnostics if each.points is not None]:
        yield (
            "recordings-tsne",
            diagnostics.recordings(embedded),
            "Trials of the source recordings, by their mean features.",
            "t-SNE of each test trial's features, averaged over time, from the first seed.",
        )


def _of_rest(results: Results) -> Iterator[Drawn]:
    if embedded := [each for each in results.rest_diagnostics if each.embeddings]:
        yield (
            "features-tsne",
            rest_figures.features(embedded),
            f"Task and subject features. {results.example_day}, in black, is held out.",
            "t-SNE of both branches' features, before adaptation, from the first seed. The other "
            "people's trials were trained on.",
        )
    if results.rest_diagnostics:
        yield (
            "made-signals",
            rest_figures.signals(results.rest_diagnostics),
            f"A piece of {results.example_day}'s rest, and the signals made from it.",
            "The channels that changed most, from the first seed. The rest is repeated in grey.",
        )


def _of_classes(results: Results, target: str) -> Iterator[Drawn]:
    if found := results.confusions[target]:
        yield (
            "confusion",
            confusions(found),
            f"Decoded against true {target} on {results.example_day}.",
            "The share of each true class's test trials in the last recording, over all seeds.",
        )


def _of_scores(results: Results, target: str) -> Iterator[Drawn]:
    if results.is_cross_subject:
        draw, when = score_by_person, "from the other people"
        marks = "Points are means over seeds, and bars 95% intervals."
        more = " The line is chance." * (target in results.confusions)
    else:
        draw = score_by_day
        when = "after transfer" if results.is_transfer else "as the recordings drift"
        marks = "Lines are means over seeds, and bands their full range."
        more = (
            " Scores equally far from their source are averaged first. A source day is scored on "
            f"its own test part, before any adaptation. A mean below {LOWEST} is drawn as ▼ on the "
            "axis."
        )
    title = f"Decoding {target} {when}."
    yield results.metrics(target)[0], draw(results, target, results.runs), title, marks + more
    if families := results.families("variant"):
        runs = [run for base, own in families for run in (base, *own)]
        title = f"Variants, decoding {target} {when}.{results.variant_marks}"
        yield "ablation", draw(results, target, runs), title, marks
    if results.families("sweep"):
        yield (
            "sensitivity",
            sweeps(results, target),
            f"Sensitivity of decoding {target}.",
            "Test scores, which select nothing. Bands are the full range over seeds, and a ring "
            "marks the unchanged method.",
        )


def _of_examples(results: Results, target: str) -> Iterator[Drawn]:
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


def _of_features(results: Results, target: str) -> Iterator[Drawn]:
    examples, last_day = results.examples.get(target, []), results.example_day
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
