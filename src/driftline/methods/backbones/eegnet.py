"""EEGNet (Lawhern et al. 2018), in the form that ResTL uses."""

from torch import Tensor, nn

from driftline.methods.backbones.base import (
    Backbone,
    Shape,
    depthwise,
    depthwise_block,
    linear_head,
)

FILTERS, DEPTH = 8, 2
MAPS = FILTERS * DEPTH


class SpatialFirst(nn.Module):
    """Filters over time and depthwise ones over channels commute, and this order is far cheaper.

    The normalisation between them is left out: the one that follows undoes it.
    """

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.temporal = nn.Conv1d(1, FILTERS, kernel, bias=False).weight
        self.spatial = nn.Linear(channels, MAPS, bias=False).weight

    def forward(self, signal: Tensor) -> Tensor:
        spatial = self.spatial / self.spatial.norm(dim=1, keepdim=True).clamp(min=1)
        temporal = self.temporal.repeat_interleave(DEPTH, dim=0)
        maps = spatial.expand(len(signal), -1, -1) @ signal
        return depthwise(maps, temporal)


class EEGNet(Backbone):
    subject_kernel = 16

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            SpatialFirst(len(shape.channels), shape.samples(125)),
            nn.BatchNorm1d(MAPS),
            nn.ELU(),
            nn.AvgPool1d(pool) if (pool := shape.samples(4)) > 1 else nn.Identity(),
            nn.Dropout1d(0.25),
        )
        self.body = depthwise_block(MAPS, 16)
        self.head = linear_head(shape.after(self.stem, self.body), shape.classes)
