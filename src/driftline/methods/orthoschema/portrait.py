"""What the paper's Figures 6 and 7 show of the source model, for its first seed."""

from collections.abc import Sequence

import numpy as np
import torch

from driftline.bundle import Bundle
from driftline.methods.multitask import TransferSettings, decode, selection
from driftline.methods.multitask.network import IDENTITY
from driftline.part import Part
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.pieces import time_mean

MOST_TRIALS = 1500


def portrait(
    model: Bundle, days: Sequence[Part], settings: TransferSettings, context: Context
) -> Bundle:
    layers, heads = Layers.from_bundle(model, context.device), list(model.info["tasks"])
    count, raw = len(heads), selection.transferable(layers, len(heads), penalty=0)
    if f"{IDENTITY}.0.weight" in layers:
        raw = torch.cat([raw, selection.importance(layers, IDENTITY)[:, None]], dim=1)
    maps = {
        "importance": raw,
        "transferable": selection.transferable(layers, count, settings.identity_penalty),
        "selected": selection.selected(layers, count, settings),
    }
    embeddings = []
    for day in days:
        pieces, means = decode.read(model, day, context, lambda _, x, inside: time_mean(x, inside))
        embeddings.append(pieces.by_window(means)[0, : MOST_TRIALS // len(days)])
    arrays = {name: each[0].cpu().numpy() for name, each in maps.items()}
    arrays["features"] = np.concatenate(embeddings).astype(np.float32)
    arrays["days"] = np.arange(len(days)).repeat([len(each) for each in embeddings])
    return Bundle(arrays, {"heads": heads})
