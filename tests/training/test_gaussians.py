"""Gaussians fitted to activations, against torch's and NumPy's moments."""

import numpy as np
import torch
from support.tensors import fixed_normal, normal
from torch.distributions import MultivariateNormal, kl_divergence

from driftline.training.gaussians import JITTER, fit_gaussian, moments


def test_the_kl_is_that_of_two_full_gaussians():
    a = fixed_normal(2, 30, 4, 3)
    b = 1 + a.flip(1) @ fixed_normal(3, 3)
    p, q = (
        MultivariateNormal(rows.mean(0), rows.T.cov(correction=0) + JITTER * torch.eye(3))
        for rows in (a[1].flatten(0, 1), b[1].flatten(0, 1))
    )
    found = kl_divergence(fit_gaussian(a), fit_gaussian(b))[1]
    torch.testing.assert_close(found, kl_divergence(p, q), rtol=1e-3, atol=0)


def test_bins_without_weight_do_not_count():
    values, kept = normal(0, 2, 30, 4, 3), normal(1, 2, 30, 4) > 0
    mean, covariance = moments(values, kept[..., None].float())
    rows = values[1, kept[1]].numpy()
    np.testing.assert_allclose(mean[1, 0], rows.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(covariance[1], np.cov(rows.T, bias=True), atol=1e-6)
