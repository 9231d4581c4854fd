"""Losses over tensors of shape (seed, sample, width). Unless it says so, one gives (seed,)."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from driftline.bundle import Array

TINY = 1e-12
LEAST_RATE = 1e-3
KERNELS = 5
WIDEST = 4.0  # in median squared distances; each further kernel is half as wide


def squared_error(a: Tensor, b: Tensor) -> Tensor:
    """‖a − b‖² for each sample."""
    return (a - b).square().sum(dim=-1)


def mean_squared_error(a: Tensor, b: Tensor) -> Tensor:
    return squared_error(a, b).flatten(1).mean(dim=1)


def weighted_error(outputs: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The mean squared error of an output, over the bins whose weight is one."""
    errors = (outputs - labels).square().mean(dim=-1, keepdim=True) * weights
    return errors.flatten(1).sum(dim=1) / weights.flatten(1).sum(dim=1).clamp_min(1)


def cross_entropy(logits: Tensor, one_hot: Tensor) -> Tensor:
    """The negative log-probability of each sample's class."""
    return -(logits.log_softmax(dim=-1) * one_hot).sum(dim=-1)


def poisson(log_rates: Tensor, counts: Tensor, scored: Tensor | None = None) -> Tensor:
    """The mean negative log-likelihood, without its constant, over any further axes."""
    terms = log_rates.exp() - counts * log_rates
    if scored is None:
        return terms.flatten(1).mean(dim=1)
    scored = scored.expand_as(terms).flatten(1)
    return (terms.flatten(1) * scored).sum(dim=1) / scored.sum(dim=1).clamp_min(1)


def log_mean_rates(mean_counts: Array, device: str) -> Tensor:
    """The constant log rates that minimise `poisson`."""
    return torch.tensor(mean_counts, device=device).clamp_min(LEAST_RATE).log()


def feature_label_consistency(features: Tensor, labels: Tensor) -> Tensor:
    """UnSPC Eq. 4 and 5: the mean squared difference of two z-scored matrices of squared distances.

    That equals 2 − 2·corr of the matrices. For centred rows a and b with squared norms p and q,
    cov(‖aᵢ−aⱼ‖², ‖bᵢ−bⱼ‖²) = 2·cov(p, q) + 4·‖aᵀb / n‖², so neither matrix need be formed.
    """
    a, b = _centred(features), _centred(labels)
    p, q = (_centred(rows.square().sum(dim=2, keepdim=True)) for rows in (a, b))

    def covariance(a: Tensor, p: Tensor, b: Tensor, q: Tensor) -> Tensor:
        cross = (a.mT @ b).square().sum(dim=(1, 2)) / a.shape[1] ** 2
        return 2 * (p * q).mean(dim=(1, 2)) + 4 * cross

    variances = covariance(a, p, a, p) * covariance(b, q, b, q)
    return 2 - 2 * covariance(a, p, b, q) * (variances + TINY).rsqrt()


def info_nce(features: Tensor, temperature: float) -> Tensor:
    """Each view must pick out its twin, half a batch away, by cosine similarity."""
    unit, count = functional.normalize(features, dim=2, eps=1e-6), features.shape[1]
    itself = torch.eye(count, dtype=torch.bool, device=features.device)
    logits = (unit @ unit.mT / temperature).masked_fill(itself, -torch.inf)
    twins = (unit * unit.roll(count // 2, dims=1)).sum(dim=2) / temperature
    return (logits.logsumexp(dim=2) - twins).mean(dim=1)


def mmd(source: Tensor, target: Tensor, width: Tensor | None = None) -> Tensor:
    """UnSPC Eq. 15: squared maximum mean discrepancy, under a sum of Gaussian kernels.

    The kernels are exp(−d / (s·width)) of the squared distance d, for s = 4, 2, 1, ½ and ¼.
    `width`, one for each seed, defaults to the median d.
    """
    points = torch.cat([source, target], dim=1)
    signs = points.new_full((points.shape[1], 1), 1 / source.shape[1])
    signs[source.shape[1] :] = -1 / target.shape[1]
    width = median_squared_distance(points) if width is None else width
    return _Mmd.apply(points, signs, width)  # type: ignore[no-untyped-call]


def median_squared_distance(points: Tensor) -> Tensor:
    """Estimated on a sixteenth of the pairs: the full median would cost more than the kernels."""
    a, b = points.detach()[:, ::4], points.detach()[:, 1::4]
    distances = a.square().sum(2, keepdim=True) + b.square().sum(2)[:, None] - 2 * a @ b.mT
    return distances.flatten(1).median(dim=1).values.clamp_min(1e-6)


class _Mmd(torch.autograd.Function):
    """Σᵢⱼ sᵢsⱼ·k(dᵢⱼ) and its gradient, keeping one matrix where autograd would keep a dozen.

    Halving a kernel's width squares it, so one `exp` gives all five.
    """

    @staticmethod
    def forward(context: Any, points: Tensor, signs: Tensor, width: Tensor) -> Tensor:
        unit = (WIDEST * width).rsqrt()[:, None, None]
        z = _centred(points) * unit
        norms, ones = z.square().sum(dim=2, keepdim=True), torch.ones_like(z[..., :1])
        # −dᵢⱼ = 2·zᵢ·zⱼ − ‖zᵢ‖² − ‖zⱼ‖², as one product.
        kernel = torch.cat([2 * z, -norms, -ones], 2) @ torch.cat([z, ones, norms], 2).mT
        kernel = kernel.clamp_(-80, 0).exp_()
        total, slope = kernel.clone(), kernel.clone()  # k and −dk/dd
        for halvings in range(1, KERNELS):
            kernel.mul_(kernel)
            total.add_(kernel)
            slope.add_(kernel, alpha=2**halvings)
        pulls = slope @ (signs * torch.cat([z, ones], dim=2))
        context.save_for_backward(4 * unit * signs * (pulls[..., :-1] - z * pulls[..., -1:]))
        return (total @ signs * signs).sum(dim=(1, 2))

    @staticmethod
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        (gradient,) = context.saved_tensors
        return upstream[:, None, None] * gradient, None, None


def _centred(rows: Tensor) -> Tensor:
    return rows - rows.mean(dim=1, keepdim=True)
