"""Adam with a seed axis, against torch's."""

import pytest
import torch
from support.equations import mean_error
from support.tensors import as_torch_modules, fixed_normal, generators, normal

from driftline.nn import MLP
from driftline.training import Adam, losses


@pytest.mark.parametrize("member", [0, 1])
def test_stacked_adam_follows_torch(member):
    network = MLP([6, 16, 12, 8, 2], generators(0, 1))
    _, alone = as_torch_modules(network, member)
    ours = Adam(network.parameters(), 5e-3, 5e-4)
    theirs = torch.optim.Adam(alone.parameters(), 5e-3, weight_decay=5e-4)
    x, y = 3 * normal(0, 2, 12, 6), normal(3, 2, 12, 2)
    for _ in range(10):
        ours.minimise(losses.mean_squared_error(network(x), y))
        theirs.zero_grad()
        mean_error(alone(x[member]), y[member]).backward()
        theirs.step()
    torch.testing.assert_close(network(x)[member], alone(x[member]), atol=1e-4, rtol=0)


def test_decoupled_decay_is_adamw():
    ours, theirs = fixed_normal(2, 3), fixed_normal(2, 3).requires_grad_()
    optimisers = (
        Adam([ours], 0.1, 0.5, decoupled=True),
        torch.optim.AdamW([theirs], 0.1, weight_decay=0.5),
    )
    for _ in range(3):
        optimisers[0].minimise(ours.pow(4).sum(dim=1))
        theirs.grad = 4 * theirs.detach() ** 3
        optimisers[1].step()
    torch.testing.assert_close(ours, theirs)
