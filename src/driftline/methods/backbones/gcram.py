"""GCRAM (Zhang et al. 2020), with its graph of distances."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from driftline.errors import DeclinedError
from driftline.methods.backbones.base import Shape
from driftline.methods.backbones.cram import Cram
from driftline.methods.interface import Array


class Graph(nn.Module):
    adjacency: Tensor

    def __init__(self, channels: Sequence[str]) -> None:
        super().__init__()
        self.register_buffer("adjacency", torch.from_numpy(adjacency(positions(channels))).float())

    def forward(self, signal: Tensor) -> Tensor:
        return self.adjacency.expand(len(signal), -1, -1) @ signal


class Gcram(Cram):
    step, both_ways = 1, True

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.stem = nn.Sequential(Graph(shape.channels), self.stem)


def adjacency(places: Array) -> Array:
    """Inverse distances, without those below their mean, and then normalised by degree."""
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    near = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)
    near[near < near.mean()] = 0
    np.fill_diagonal(near, np.where(near.any(axis=1), near.mean(axis=1), 1))
    return near / np.sqrt(np.outer(near.sum(axis=1), near.sum(axis=1)))


def positions(channels: Sequence[str]) -> Array:
    names, known = [each.removeprefix("electrode ") for each in channels], _ten_five()
    if unknown := [name for name in names if name not in known]:
        raise DeclinedError(f"it needs electrodes of the 10-05 system, and {unknown[0]} is none")
    return np.array([known[name] for name in names])


@cache
def _ten_five() -> dict[str, Array]:
    from mne.channels import make_standard_montage  # The GPU benchmark runs without MNE.

    found = make_standard_montage("colin27_1005").get_positions()["ch_pos"]
    return {name.upper(): place for name, place in found.items()}
