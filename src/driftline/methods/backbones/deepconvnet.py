"""DeepConvNet (Schirrmeister et al. 2017)."""

from itertools import pairwise

from torch import nn

from driftline.methods.backbones.base import Backbone, Dropout, Shape, TemporalSpatial, linear_head

MAPS = (25, 50, 100, 200)


class DeepConvNet(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        first = TemporalSpatial(len(shape.channels), MAPS[0], shape.samples(10))
        self.stem = nn.Sequential(first, *_pooled(MAPS[0], shape.samples(3)))
        self.body = nn.Sequential(
            *(
                nn.Sequential(Dropout(0.5), nn.Conv1d(a, b, 10, bias=False), *_pooled(b, 3))
                for a, b in pairwise(MAPS)
            )
        )
        self.head = linear_head(shape.after(self.stem, self.body), shape.classes)


def _pooled(maps: int, size: int) -> list[nn.Module]:
    return [nn.BatchNorm1d(maps), nn.ELU(), nn.MaxPool1d(size)]
