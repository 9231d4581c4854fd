"""Jeon et al. 2021: half of EEGNet's features classify, and share little with the other half."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones.base import Shape, Splitter, Trials
from driftline.methods.backbones.eegnet import MAPS, EEGNet

CLASS_WEIGHT, SPLIT_WEIGHT, INFOMAX_WEIGHT = 0.5, 0.3, 0.5
CRITIC = 64


class Critic(nn.Module):
    """The Jensen–Shannon estimate of the information between (trial, place, width) and a vector."""

    def __init__(self, width: int, other_width: int) -> None:
        super().__init__()
        self.one, self.other = nn.Linear(width, CRITIC), nn.Linear(other_width, CRITIC, bias=False)
        self.score = nn.Sequential(nn.ELU(), nn.Linear(CRITIC, 1))

    def forward(self, one: Tensor, other: Tensor) -> Tensor:
        one, other = self.one(one), self.other(other.flatten(1))[:, None]
        # The batch is in random order, so a neighbour is as good as a shuffle.
        return jensen_shannon(self.score(one + other), self.score(one + other.roll(1, 0)))


class Relevant(nn.Module):
    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.splitter, self.body = Splitter(MAPS), body

    def forward(self, maps: Tensor) -> Tensor:
        return self.body(self.splitter(maps)[0])


class Jeon(EEGNet):
    body: Any

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        local, whole = (shape.after(self.stem, *more).numel() for more in ([], [self.body]))
        self.body = Relevant(self.body)
        self.between_halves = Critic(local, local)
        self.of_places, self.of_all = Critic(MAPS, whole), Critic(local, whole)

    def loss(self, batch: Trials) -> Tensor:
        relevant, irrelevant = self.body.splitter(self.stem(batch.signal))
        features, flat = self.body.body(relevant), relevant.flatten(1)[:, None]
        shared = self.between_halves(reversed_gradient(flat), reversed_gradient(irrelevant))
        kept = self.of_places(relevant.mT, features) + self.of_all(flat, features)
        error = functional.cross_entropy(self.head(features), batch.classes)
        return CLASS_WEIGHT * error - SPLIT_WEIGHT * shared - INFOMAX_WEIGHT * kept


def jensen_shannon(joint: Tensor, shuffled: Tensor) -> Tensor:
    return -functional.softplus(-joint).mean() - functional.softplus(shuffled).mean()


def reversed_gradient(x: Tensor) -> Tensor:
    """The critic raises its estimate, while what comes before it lowers that."""
    return torch.sub(2 * x.detach(), x)
