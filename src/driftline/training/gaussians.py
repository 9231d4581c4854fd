"""Gaussians fitted to activations, for `torch.distributions.kl_divergence`."""

import torch
from torch import Tensor
from torch.distributions import MultivariateNormal

JITTER = 1e-3  # added to each variance


def moments(values: Tensor, weights: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The mean (seed, 1, width) and covariance of (seed, crop, bin, width), over weighted bins."""
    weights = torch.ones_like(values[..., :1]) if weights is None else weights
    values, weights = values.flatten(1, 2), weights.flatten(1, 2)
    weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    centred = values - (mean := weights.mT @ values)
    return mean, (centred * weights).mT @ centred


def fit_gaussian(values: Tensor, weights: Tensor | None = None) -> MultivariateNormal:
    """One for each seed. Nothing is validated, as that would wait for the GPU."""
    mean, covariance = moments(values, weights)
    factor = torch.linalg.cholesky_ex(add_jitter(covariance, JITTER)).L
    return MultivariateNormal(mean[:, 0], scale_tril=factor, validate_args=False)


def add_jitter(matrices: Tensor, amount: float) -> Tensor:
    return matrices + amount * torch.eye(matrices.shape[-1], device=matrices.device)
