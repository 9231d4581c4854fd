"""Uncertainty-guided self-paced pseudo-labelling: Eq. 8 to 14."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from driftline.methods.unspc import RefineSettings
from driftline.nn import take
from driftline.nn.lengths import Lengths
from driftline.training.losses import squared_error
from driftline.training.mean_teacher import MeanTeacher, in_mode


class Reliable(NamedTuple):
    """The set R, from the most certain sample to the least."""

    indices: Tensor  # (seed, sample): rows of the new day's inputs
    labels: Tensor  # (seed, sample, output)
    weights: Tensor  # (seed, sample)
    length: Lengths  # A member with fewer than the others ignores its last samples.


@torch.no_grad()
def pseudo_label(
    pair: MeanTeacher,
    chunks: Iterable[Tensor],
    lengths: Lengths,
    mask: Callable[[Tensor], Tensor],
    passes: int,
) -> tuple[Tensor, Tensor]:
    """Labels (seed, sample, output) and their uncertainty (seed, sample), for every input."""
    found = []
    for x in chunks:
        labels = pair.teacher(x)  # Eq. 8
        with in_mode(pair.teacher, training=True):
            draws = torch.stack([pair.teacher(x) for _ in range(passes)])
        variance = squared_error(draws, draws.mean(dim=0)).mean(dim=0)  # Eq. 9
        with in_mode(pair.student, training=False):
            from_masked, from_student = pair.teacher(mask(x)), pair.student(x)
        apart = squared_error(labels, from_masked) + squared_error(labels, from_student)  # Eq. 10
        found.append((labels.flatten(1, -2), variance.flatten(1), apart.flatten(1)))
    labels, variance, apart = (torch.cat(each, dim=1) for each in zip(*found, strict=True))
    return labels, z_scored(variance, lengths) + z_scored(apart, lengths)  # Eq. 11


def reliable_count(samples: int, cycle: int, settings: RefineSettings) -> int:
    """Eq. 13."""
    share = min(settings.first_share + cycle * settings.share_step, 1.0)
    return math.ceil(round(share * samples, 6))


def select(labels: Tensor, uncertainty: Tensor, count: Lengths, rank_decay: float) -> Reliable:
    """The `count` most certain samples, with weights that fall with their rank."""
    indices = uncertainty.argsort(dim=1, stable=True)[:, : count.most]  # Eq. 12
    ranks = torch.arange(1, count.most + 1, device=labels.device)[:, None]
    weights = torch.exp(-rank_decay * ranks / count.each)  # Eq. 14
    return Reliable(indices, take(labels, indices), weights.T.expand_as(indices), count)


def z_scored(values: Tensor, lengths: Lengths) -> Tensor:
    """Padding becomes infinite, so that it is never selected."""
    scored = torch.full_like(values, torch.inf)
    for members, length in lengths.runs:
        own = values[members, :length]
        sd, mean = torch.std_mean(own, dim=1, correction=0, keepdim=True)
        scored[members, :length] = (own - mean) / (sd + 1e-8)
    return scored
