"""In the style of HS-CNN (Dai et al. 2020)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones.base import Backbone, Dropout, Shape, TemporalSpatial, Trials

BANDS_HZ, KERNELS, MAPS = ((4, 7), (8, 13), (13, 32)), (45, 65, 85), 10
DENSE_PENALTY = 0.01


class Band(nn.Module):
    """A branch for each kernel length, as one convolution. The band is cut from the spectrum."""

    def __init__(self, shape: Shape, band_hz: tuple[float, float]) -> None:
        super().__init__()
        self.rate_hz, self.band_hz, self.stride = shape.rate_hz, band_hz, shape.samples(3)
        self.halves = [shape.samples(kernel) // 2 for kernel in KERNELS]
        self.branches: Any = nn.ModuleList(
            TemporalSpatial(len(shape.channels), MAPS, 2 * half + 1) for half in self.halves
        )
        self.bias = nn.Parameter(torch.zeros(MAPS * len(KERNELS)))

    def forward(self, signal: Tensor) -> Tensor:
        (low, high), length, most = self.band_hz, signal.shape[2], max(self.halves)
        hertz = torch.fft.rfftfreq(length, 1 / self.rate_hz, device=signal.device)
        band = torch.fft.irfft(torch.fft.rfft(signal) * ((hertz >= low) & (hertz <= high)), length)
        band = functional.rms_norm(band, band.shape[1:])  # Slow waves set the size of the whole.
        kernels = [
            functional.pad(branch.kernel(), [most - half] * 2)
            for branch, half in zip(self.branches, self.halves, strict=True)
        ]
        padded = functional.pad(band, [most] * 2)
        return functional.conv1d(padded, torch.cat(kernels), self.bias, self.stride)


class Bands(nn.ModuleList):
    def forward(self, signal: Tensor) -> Tensor:
        return torch.cat([band(signal) for band in self], dim=1)


class HsCnn(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = nn.Sequential(Bands(Band(shape, each) for each in BANDS_HZ), nn.ELU())
        self.body = nn.MaxPool1d(6)
        dense = nn.Linear(shape.after(self.stem, self.body).numel(), 100)
        self.head = nn.Sequential(
            nn.Flatten(), dense, nn.ELU(), Dropout(0.8), nn.Linear(100, shape.classes)
        )

    def loss(self, batch: Trials) -> Tensor:
        dense = self.head.get_parameter("1.weight")
        return super().loss(batch) + DENSE_PENALTY * dense.square().sum() / 2
