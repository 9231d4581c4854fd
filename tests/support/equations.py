"""Plain transcriptions of losses, and ways to hold a network with a seed axis to them."""

import torch
from torch import nn


def mean_error(a, b, z=None):
    z = torch.ones(len(a)) if z is None else z
    return sum(z[i] * torch.dist(a[i], b[i]) ** 2 for i in range(len(a))) / len(a)


def distances(a, b):
    return (a[:, None] - b[None]).square().sum(-1)


def plain_flc(features, labels):
    d_features, d_labels = (
        nn.functional.batch_norm(
            distances(x, x).reshape(-1, 1), None, None, training=True, eps=1e-12
        )
        for x in (features, labels)
    )
    return (d_features - d_labels).square().mean()


def plain_mmd(a, b, width):
    def k(x, y):
        return sum(torch.exp(-distances(x, y) / (s * width)) for s in (0.25, 0.5, 1, 2, 4)).mean()

    return k(a, a) + k(b, b) - 2 * k(a, b)


def assert_same_loss(ours, network, theirs, module):
    """For an `MLP`'s second member: in value, and in the gradient of the first layer."""
    torch.testing.assert_close(ours[1], theirs)
    (a,) = torch.autograd.grad(ours.sum(), network.hidden[0].weight, retain_graph=True)
    (b,) = torch.autograd.grad(theirs, module[0].weight, retain_graph=True)
    torch.testing.assert_close(a[1], b.T)
    assert b.abs().max() > 1e-5
