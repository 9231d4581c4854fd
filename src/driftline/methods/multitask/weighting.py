"""Three ways to add up the tasks' losses, which are (seed, task)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.training import Adam
from driftline.training.loop import State

RATE = 0.025  # of the learned weights, as in the GradNorm paper
ASYMMETRY = 1.5  # GradNorm's α
LEAST_WEIGHT = 1e-3


class Fixed:
    def __init__(self, weights: Tensor) -> None:
        self.weights, self.state = weights, list[State]()

    def total(self, losses: Tensor) -> Tensor:
        """Learned weights take their own step here."""
        return (self.weights * losses).sum(dim=1)


class Uncertainty(Fixed):
    """Σ κ·exp(−s)·L + s/2, for a learned log variance s; κ is 1 for a class, and otherwise ½."""

    def __init__(self, weights: Tensor, are_classes: Sequence[bool]) -> None:
        halves = torch.tensor([1 if each else 0.5 for each in are_classes], device=weights.device)
        self._first, self.log_variances = weights * halves, torch.zeros_like(weights)
        self._optimiser = Adam([self.log_variances], RATE)
        self.weights = self._first.clone()
        self.state = [self.log_variances, self._optimiser, self.weights]

    def total(self, losses: Tensor) -> Tensor:
        weights = self._first * (-self.log_variances).exp()
        self._optimiser.minimise(weights * losses.detach() + self.log_variances / 2)
        return (self.weights.copy_(weights.detach()) * losses).sum(dim=1)


class GradNorm(Fixed):
    """A task that has improved less than the others is given a larger gradient."""

    def __init__(self, weights: Tensor, first_losses: Tensor, shared: list[Tensor]) -> None:
        self.weights, self._first_losses, self._shared = weights, first_losses, shared
        self._optimiser = Adam([weights], RATE)
        self.state = [weights, self._optimiser]

    def total(self, losses: Tensor) -> Tensor:
        total = (self.weights.detach().clone() * losses).sum(dim=1)
        norms = torch.stack([self._norm(each) for each in losses.unbind(dim=1)], dim=1)
        self._optimiser.minimise(
            imbalance(self.weights * norms, losses.detach() / self._first_losses)
        )
        weights = self.weights.detach().clamp_min_(LEAST_WEIGHT)
        weights /= weights.mean(dim=1, keepdim=True)
        return total

    def _norm(self, loss: Tensor) -> Tensor:
        gradients = torch.autograd.grad(loss.sum(), self._shared, retain_graph=True)
        return torch.cat([each.flatten(1) for each in gradients], dim=1).norm(dim=1)


def imbalance(norms: Tensor, remaining: Tensor) -> Tensor:
    """GradNorm's loss, from each task's weighted gradient norm and share of its first loss."""
    slowness = remaining / remaining.mean(dim=1, keepdim=True)
    wanted = norms.mean(dim=1, keepdim=True) * slowness**ASYMMETRY
    return (norms - wanted.detach()).abs().sum(dim=1)
