"""WDGRL's critic, against plain torch."""

import torch
from support.equations import assert_same_loss
from support.tensors import as_torch_modules, generators, normal

from driftline.methods.wdgrl.adapt import critic_loss
from driftline.nn import MLP

X, Y = normal(0, 2, 12, 6).abs(), normal(1, 2, 12, 6).abs()


def test_wdgrl_penalty_without_a_second_backward_pass():
    critic, mix = MLP([6, 10, 1], generators(0, 50)), normal(2, 2, 12, 1).sigmoid()
    h, x, y = as_torch_modules(critic, 1)[1], X[1], Y[1]
    points = torch.cat([x, y, y + mix[1] * (x - y)]).requires_grad_()
    (slopes,) = torch.autograd.grad(h(points).sum(), points, create_graph=True)
    expected = 10 * (slopes.norm(dim=1) - 1).square().mean() - (h(x).mean() - h(y).mean())
    assert_same_loss(critic_loss(critic, X, Y, mix, 10), critic, expected, h)
