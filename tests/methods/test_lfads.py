"""LFADS's divergence from its prior, against the closed form."""

import math

import torch
from support.tensors import normal

from driftline.methods.lfads.model import Inferred


def test_the_kl_sums_over_a_windows_initial_state_and_inputs():
    initial, inputs = normal(0, 2, 5, 4), normal(1, 2, 5, 3, 2)
    mean = torch.cat([initial[..., :2], inputs[..., 0]], dim=2)
    log_variance = torch.cat([initial[..., 2:], inputs[..., 1]], dim=2)
    terms = (log_variance.exp() + mean**2) / 0.1 - 1 - log_variance + math.log(0.1)
    found = Inferred(None, None, (initial, inputs)).kl_from_prior()
    torch.testing.assert_close(found, terms.sum(dim=2).mean(dim=1) / 2)
