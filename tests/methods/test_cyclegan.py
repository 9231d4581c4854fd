"""Cycle-GAN's losses, against plain torch."""

import torch
from support.equations import assert_same_loss
from support.tensors import as_torch_modules, generators, normal
from torch import nn
from torch.nn.functional import l1_loss, mse_loss

from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.cyclegan.adapt import Gan, losses

X, Y = normal(0, 2, 12, 6).abs(), normal(1, 2, 12, 6).abs()


def test_cyclegan_losses():
    old, new = (Gan(6, 6, 0, generators(seed, seed + 50)) for seed in (0, 2))
    settings = AlignerSettings(cycle_weight=3, identity_weight=7)
    generating, judging = losses(old, new, X, Y, settings)
    g1, g2 = (as_torch_modules(each.generator, 1)[1].append(nn.ReLU()) for each in (old, new))
    d1, d2 = (as_torch_modules(each.discriminator, 1)[1] for each in (old, new))
    x, y, ones = X[1], Y[1], torch.ones(12, 1)
    expected = mse_loss(d1(g1(y)), ones) + mse_loss(d2(g2(x)), ones)
    expected += 3 * (l1_loss(g2(g1(y)), y) + l1_loss(g1(g2(x)), x))
    expected += 7 * (l1_loss(g1(x), x) + l1_loss(g2(y), y))
    assert_same_loss(generating, old.generator, expected, g1)
    expected = sum(
        (mse_loss(d(real), ones) + mse_loss(d(fake.detach()), 0 * ones)) / 2
        for d, real, fake in [(d1, x, g1(y)), (d2, y, g2(x))]
    )
    assert_same_loss(judging, new.discriminator, expected, d2)
