"""The losses, against plain transcriptions. Equation numbers are UnSPC's."""

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from support.equations import plain_flc, plain_mmd
from support.tensors import fixed_normal, normal
from torch import nn
from torch.nn.functional import cosine_similarity, cross_entropy

from driftline.training import losses


def assert_same_value_and_gradient(fast, plain, inputs):
    torch.testing.assert_close(fast, plain)
    weights = torch.tensor([1.0, -2.5], dtype=fast.dtype)
    gradients = (torch.autograd.grad(each @ weights, inputs) for each in (fast, plain))
    torch.testing.assert_close(*gradients)


def test_eq_4_and_5_from_moments():
    features = (5 + normal(0, 2, 30, 8, dtype=torch.float64)).requires_grad_()
    labels = features.detach()[..., :2] + normal(1, 2, 30, 2)
    plain = torch.stack([plain_flc(f, y) for f, y in zip(features, labels, strict=True)])
    fast = losses.feature_label_consistency(features, labels)
    assert_same_value_and_gradient(fast, plain, [features])


def test_eq_4_is_finite_on_dead_features():
    features = torch.zeros(1, 12, 4, requires_grad=True)
    loss = losses.feature_label_consistency(features, normal(0, 1, 12, 2))
    assert torch.autograd.grad(loss.sum(), features)[0].isfinite().all()


def test_eq_15_by_squaring():
    a = normal(0, 2, 20, 5, dtype=torch.float64).requires_grad_()
    b = (0.5 + normal(1, 2, 13, 5, dtype=torch.float64)).requires_grad_()
    width = torch.tensor([7.0, 11.0], dtype=torch.float64)
    plain = torch.stack([plain_mmd(*each) for each in zip(a, b, width, strict=True)])
    assert_same_value_and_gradient(losses.mmd(a, b, width), plain, [a, b])


def test_the_kernel_width_is_near_the_median_of_all_pairs():
    points = normal(0, 1, 256, 32).relu()
    exact = np.median(pdist(points[0], "sqeuclidean"))
    assert losses.median_squared_distance(points).item() == pytest.approx(exact, rel=0.1)


def test_info_nce():
    features, terms = normal(0, 2, 8, 5), []
    for row in range(8):
        others = [other for other in range(8) if other != row]
        logits = cosine_similarity(features[1, row], features[1, others]) / 0.1
        terms.append(cross_entropy(logits, torch.tensor(others.index((row + 4) % 8))))
    torch.testing.assert_close(losses.info_nce(features, 0.1)[1], torch.stack(terms).mean())


def test_the_poisson_loss_on_hidden_counts():
    log_rates, counts = fixed_normal(2, 5, 3), fixed_normal(2, 5, 3).flip(1).abs().round()
    hidden = fixed_normal(2, 5, 1) > 0
    expected = nn.functional.poisson_nll_loss(*(x[1, hidden[1, :, 0]] for x in (log_rates, counts)))
    torch.testing.assert_close(losses.poisson(log_rates, counts, hidden)[1], expected)
