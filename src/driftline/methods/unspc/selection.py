"""Uncertainty-guided self-paced pseudo-labelling: Eq. 8 to 14."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from driftline.methods.unspc import RefineSettings
from driftline.training.losses import squared_error
from driftline.training.optimiser import TeacherStudent
from driftline.training.sizes import Sizes
from driftline.training.stack import Samples
from driftline.training.streams import Streams, take

# A processor is fastest with every pass in its cache, and a GPU with few kernels.
SAMPLES_AT_ONCE, SAMPLES_AT_ONCE_ON_A_GPU = 512, 4096


class Reliable(NamedTuple):
    """The set R, from the most certain sample to the least."""

    indices: Tensor  # (member, sample): rows of the new day's inputs
    labels: Tensor  # (member, sample, output)
    weights: Tensor  # (member, sample)
    size: Sizes  # A member with fewer than the others ignores its last samples.


@torch.no_grad()
def pseudo_label(
    pair: TeacherStudent,
    inputs: Samples,
    mask: Callable[[Tensor], Tensor],
    passes: int,
    noise: Streams,
) -> tuple[Tensor, Tensor]:
    """Labels (member, sample, output) and their uncertainty (member, sample), for every input."""
    chunks = []
    for x in inputs.chunks(SAMPLES_AT_ONCE if noise.device == "cpu" else SAMPLES_AT_ONCE_ON_A_GPU):
        labels = pair.teacher(x)  # Eq. 8
        draws = torch.stack([pair.teacher(x, noise) for _ in range(passes)])
        spread = squared_error(draws, draws.mean(dim=0)).mean(dim=0)  # Eq. 9
        from_masked, from_student = pair.teacher(mask(x)), pair.student(x)
        gap = squared_error(labels, from_masked) + squared_error(labels, from_student)  # Eq. 10
        chunks.append((labels, spread, gap))
    labels, spread, gap = (torch.cat(each, dim=1) for each in zip(*chunks, strict=True))
    return labels, z_scored(spread, inputs.sizes) + z_scored(gap, inputs.sizes)  # Eq. 11


def reliable_count(samples: int, cycle: int, settings: RefineSettings) -> int:
    """Eq. 13."""
    share = min(settings.first_share + cycle * settings.share_step, 1.0)
    return math.ceil(round(share * samples, 6))


def select(labels: Tensor, uncertainty: Tensor, count: Sizes, rank_decay: float) -> Reliable:
    indices = uncertainty.argsort(dim=1, stable=True)[:, : count.most]  # Eq. 12
    ranks = torch.arange(1, count.most + 1, device=labels.device)[:, None]
    weights = torch.exp(-rank_decay * ranks / count.each)  # Eq. 14
    return Reliable(indices, take(labels, indices), weights.T.expand_as(indices), count)


def z_scored(values: Tensor, sizes: Sizes) -> Tensor:
    """Padding becomes infinite, so that it is never selected."""
    scored = torch.full_like(values, torch.inf)
    for members, size in sizes.runs:
        own = values[members, :size]
        spread, mean = torch.std_mean(own, dim=1, correction=0, keepdim=True)
        scored[members, :size] = (own - mean) / (spread + 1e-8)
    return scored
