"""LFDA's imitation of drift."""

import pytest
import torch
from support.tensors import generators

from driftline.methods.lfda import LfdaSettings
from driftline.methods.lfda.train import drifted


def test_lfda_drops_and_swaps_at_its_rates():
    x = torch.arange(1.0, 21).expand(2, 2000, 20)
    view = drifted(x, LfdaSettings(gain_sd=0, offset_sd=0), generators(0, 1))
    assert (view == 0).float().mean() == pytest.approx(0.2, abs=0.01)
    assert ((view != 0) & (view != x)).float().mean() == pytest.approx(0.05, abs=0.005)
