"""Eq. 2 and 3: multi-scale temporal convolutions turn bins into tokens."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from driftline.nn import Conv1d, Generators, LayerNorm, Linear

KERNELS = (3, 5, 7)
REFINING_KERNEL = 3


class Stem(nn.Module):
    def __init__(self, channels: int, width: int, rng: Generators) -> None:
        super().__init__()
        self.branches = nn.ModuleList(Conv1d(channels, width // 2, each, rng) for each in KERNELS)
        self.fuse = Linear(len(KERNELS) * (width // 2), width, rng)
        self.refine, self.norm = Conv1d(width, width, REFINING_KERNEL, rng), LayerNorm(width, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """From (seed, trial, bin, channel) to (…, width). Both are zero in the padding."""
        fused = self.fuse(gelu(torch.cat([branch(x) for branch in self.branches], dim=3))) * mask
        return self.norm(fused + gelu(self.refine(fused))) * mask
