"""Which classes each run mistakes for which."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from driftline.report import style
from driftline.report.results import Confusion

MOST_LABELS = 8


def confusions(found: Sequence[Confusion]) -> Figure:
    figure, all_axes = style.panels(len(found))
    for axes, each in zip(all_axes, found, strict=True):
        shares = each.counts.div(each.counts.sum(axis=1), axis=0)
        image = axes.imshow(shares.to_numpy(float), "Blues", vmin=0, vmax=1)
        every = math.ceil(len(shares) / MOST_LABELS)
        places, names = range(0, len(shares), every), shares.index[::every]
        axes.set_xticks(places, names, rotation=90, fontsize=5)
        axes.set_yticks(places, names, fontsize=5)
        axes.set_title(each.run.label.replace(" (", "\n("))
    figure.supxlabel("Decoded")
    figure.supylabel("True")
    figure.colorbar(image, ax=all_axes, label="Share of the true class", shrink=0.8)
    return figure
