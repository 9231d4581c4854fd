"""The terms of Eq. 11, for each seed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from driftline.methods.multitask.network import MultiTask
from driftline.methods.multitask.trials import Batch
from driftline.training.losses import cross_entropy, weighted_error
from driftline.training.trials import time_mean

TINY = 1e-12


def task_losses(
    network: MultiTask, features: Tensor, batch: Batch, are_classes: Sequence[bool]
) -> Tensor:
    """Each head's loss, as (seed, task). Padding and unknown labels have no weight."""
    losses, pooled = [], time_mean(features, batch.mask)
    for head, is_class, known in zip(network.heads, are_classes, batch.labels, strict=True):
        outputs = head(pooled if is_class else features)
        loss = _class_loss if is_class else weighted_error
        losses.append(loss(outputs, known[..., :-1], known[..., -1:]))
    return torch.stack(losses, dim=1)


def identity_loss(head: nn.Module, features: Tensor, batch: Batch) -> Tensor:
    """The cross-entropy of which recording each trial is from."""
    logits = head(time_mean(features, batch.mask))
    days = batch.days[..., None] == torch.arange(logits.shape[2], device=logits.device)
    return cross_entropy(logits, days).mean(dim=1)


def _class_loss(logits: Tensor, one_hot: Tensor, weights: Tensor) -> Tensor:
    surprise = cross_entropy(logits, one_hot * weights).sum(dim=1)
    return surprise / weights.sum(dim=(1, 2)).clamp_min(1)


def orthogonality(features: Tensor) -> Tensor:
    """Eq. 4: ‖G − I‖², for the mean over trials G of the features' cosines over time."""
    return _Orthogonality.apply(features)  # type: ignore[no-untyped-call]


class _Orthogonality(torch.autograd.Function):
    """G is symmetric, so its gradient takes one product where autograd would take two."""

    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        gains = (torch.linalg.vecdot(features, features, dim=2)[:, :, None] + TINY).rsqrt()
        rows = (features * gains).flatten(1, 2)
        excess = rows.mT @ rows / features.shape[1]
        excess.diagonal(dim1=1, dim2=2).sub_(1)
        context.save_for_backward(rows.view_as(features), gains, excess)
        return excess.square().sum(dim=(1, 2))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> Tensor:
        unit, gains, excess = context.saved_tensors
        factor = 4 / unit.shape[1] * upstream[:, None, None]
        pulls = (unit.flatten(1, 2) @ (factor * excess)).view_as(unit)
        along = torch.linalg.vecdot(pulls, unit, dim=2)[:, :, None]  # Scaling removes this part.
        return pulls.addcmul_(unit, along, value=-1).mul_(gains)
