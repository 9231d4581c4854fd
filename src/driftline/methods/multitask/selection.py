"""Which weights fine-tuning may change: Eq. 12 to 15. Importances are (seed, feature)."""

import math
from typing import Any

import torch
from torch import Tensor

from driftline.methods.multitask import TransferSettings
from driftline.methods.multitask.network import BidirectionalLstm, MultiTask


def importance(head: Any) -> Tensor:
    """The mean size of the weights from each feature into the head."""
    return head[0].weight.detach().abs().mean(dim=2)


def transferable(network: MultiTask, penalty: float) -> Tensor:
    """Eq. 12 to 14, before the mean over tasks: (seed, task, feature)."""
    of_tasks = torch.stack([*map(importance, network.heads)], dim=1)
    if network.identity_head is None:
        return of_tasks
    return of_tasks - penalty * importance(network.identity_head)[:, None]


def selected(network: MultiTask, settings: TransferSettings) -> Tensor:
    """Eq. 15: the features at or above the percentile."""
    scores = transferable(network, settings.identity_penalty).mean(dim=1)
    lowest = math.ceil(round((1 - settings.retention) * (scores.shape[1] - 1), 9))
    return scores >= scores.sort(dim=1).values[:, lowest, None]


def masks(network: MultiTask, settings: TransferSettings) -> dict[Tensor, Tensor]:
    """For each parameter that may change, a factor of 0 or 1 that broadcasts over it.

    A selected feature has the weights that make it in the last block, and those that read it.
    """
    if not settings.selective:
        layers = network.spatial_norm, network.blocks, network.heads
        return {each: each.new_ones(()) for layer in layers for each in layer.parameters()}
    kept, block = selected(network, settings).float(), network.blocks[-1]
    found: dict[Tensor, Tensor] = {
        head.get_parameter("0.weight"): kept[:, :, None] for head in network.heads
    }
    found |= dict.fromkeys(block.parameters(), kept[:, None])
    if isinstance(both := block.temporal, BidirectionalLstm):
        for lstm, own in zip((both.forwards, both.backwards), kept.chunk(2, dim=1), strict=True):
            rows = own.repeat(1, 4)  # A unit has a row for each of its four gates.
            found |= {a: rows if a.dim() == 2 else rows[..., None] for a in lstm.parameters()}
    return found
