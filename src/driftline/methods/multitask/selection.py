"""Which weights fine-tuning may change: Eq. 12 to 15. Importances are (member, feature)."""

import math

import torch
from torch import Tensor

from driftline.methods.multitask import TransferSettings
from driftline.methods.multitask.network import IDENTITY, WAYS, Network
from driftline.training.layers import Layers
from driftline.training.lstm import GATES


def importance(layers: Layers, head: str) -> Tensor:
    """The mean size of the weights from each feature into the head."""
    return layers[f"{head}.0.weight"].detach().abs().mean(dim=2)


def transferable(layers: Layers, tasks: int, penalty: float) -> Tensor:
    """Eq. 12 to 14, before the mean over tasks: (member, task, feature)."""
    of_tasks = torch.stack([importance(layers, f"head{index}") for index in range(tasks)], dim=1)
    if f"{IDENTITY}.0.weight" not in layers:
        return of_tasks
    return of_tasks - penalty * importance(layers, IDENTITY)[:, None]


def selected(layers: Layers, tasks: int, settings: TransferSettings) -> Tensor:
    """Eq. 15: at or above the percentile."""
    scores = transferable(layers, tasks, settings.identity_penalty).mean(dim=1)
    lowest = math.ceil(round((1 - settings.retention) * (scores.shape[1] - 1), 9))
    return scores >= scores.sort(dim=1).values[:, lowest, None]


def masks(network: Network, tasks: int, settings: TransferSettings) -> dict[str, Tensor]:
    """For each weight that may change, a factor of 0 or 1 that broadcasts over it.

    A selected feature has the weights that make it in the last block, and those that read it.
    """
    layers, block = network.layers, network.last_block
    if not settings.selective:
        names = sorted(name for name in layers if name.startswith(("filter_norm", "block", "head")))
        return dict.fromkeys(names, layers["filter"].new_ones(()))
    kept = selected(layers, tasks, settings).float()
    found = {f"head{index}.0.weight": kept[:, :, None] for index in range(tasks)}
    for name in ["norm"] if network.backbone == "rnn" else ["norm", "mix"]:
        found |= {f"{block}.{name}.{kind}": kept[:, None] for kind in ("weight", "bias")}
    if network.backbone == "rnn":
        for way, own in zip(WAYS, kept.chunk(2, dim=1), strict=True):
            rows = own.repeat(1, 4)  # A unit has a row for each of its four gates.
            for gate in GATES:
                found[f"{block}.{way}.{gate}"] = rows if gate.endswith("bias") else rows[..., None]
    return found
