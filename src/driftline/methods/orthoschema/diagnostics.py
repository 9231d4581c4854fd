"""What the paper's Figures 6 and 7 show of the source model, for its first seed."""

from collections.abc import Sequence

import numpy as np
import torch

from driftline.bundle import Bundle
from driftline.methods.interface import Context, Part
from driftline.methods.multitask import TransferSettings, selection
from driftline.methods.multitask.model import MultiTaskModel
from driftline.training.trials import time_mean

MOST_TRIALS = 1500


def importances(
    model: MultiTaskModel, days: Sequence[Part], settings: TransferSettings, context: Context
) -> Bundle:
    """Each feature's importance to each head, and the mean features of each day's trials."""
    network = model.network(context)
    heads = filter(None, [*network.heads, network.identity_head])
    maps = {
        "importance": torch.stack([*map(selection.importance, heads)], dim=1),
        "transferable": selection.transferable(network, settings.identity_penalty),
        "selected": selection.selected(network, settings),
    }
    embeddings = []
    for day in days:
        trials, means = model.read(day, context, lambda _, x, mask: time_mean(x, mask))
        embeddings.append(trials.by_window(means)[0, : MOST_TRIALS // len(days)])
    arrays = {name: each[0].cpu().numpy() for name, each in maps.items()}
    arrays["features"] = np.concatenate(embeddings).astype(np.float32)
    arrays["days"] = np.arange(len(days)).repeat([len(each) for each in embeddings])
    return Bundle(arrays, {"heads": [*model.labels.names]})
