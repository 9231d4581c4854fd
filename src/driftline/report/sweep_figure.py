"""Score against each swept setting."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from driftline.report import style
from driftline.report.page import as_typed
from driftline.report.results import Results


def sweeps(results: Results, target: str) -> Figure:
    curves = [
        (base, key, [run for run in runs if key in run.changes])
        for base, runs in results.families("sweep")
        for key in dict.fromkeys(key for run in runs for key in run.changes)
    ]
    figure, all_axes = style.panels(len(curves), sharey=True)
    for axes, (base, key, runs) in zip(all_axes, curves, strict=True):
        scores = np.array([results.by_day(run, target).mean(axis=0) for run in runs])
        places = np.arange(len(runs))
        style.plot_seeds(axes, places, scores, **style.line_of(base, results.runs))
        unchanged = [run.settings == base.settings for run in runs]
        axes.plot(places[unchanged], scores.mean(axis=1)[unchanged], "o", mfc="none", mec="k", ms=9)
        for place in places[np.isnan(scores).any(axis=1)]:
            where = axes.get_xaxis_transform()
            axes.text(place, 0.05, "no score", rotation=90, ha="center", transform=where)
        labels = [as_typed(run.changes[key]) for run in runs]
        tilt: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 18 else {}
        axes.set_xticks(places, [textwrap.fill(label, 18) for label in labels], **tilt)
        axes.set(xlabel=key, title=base.label, xlim=(-0.5, len(runs) - 0.5))
    figure.supylabel(f"Mean {results.score_name(target)} on the {results.words.new_many}")
    return figure
