"""CRAM (Zhang et al. 2019). Its slices overlap, so a trial is convolved whole and then cut."""

from torch import Tensor, nn

from driftline.methods.backbones.base import Backbone, Dropout, Shape, linear_head

MAPS, UNITS, ATTENTION = 40, 64, 512
SLICE = 29  # pooled steps: what the published 400 samples come to


class OverSlices(nn.Module):
    def __init__(self, step: int, both_ways: bool) -> None:
        super().__init__()
        self.step, self.dropout, width = step, Dropout(0.5), UNITS * (1 + both_ways)
        self.layers = nn.ModuleList(
            nn.LSTM(inputs, UNITS, batch_first=True, bidirectional=both_ways)
            for inputs in (MAPS * SLICE, width)
        )
        self.scores = nn.Sequential(
            nn.Linear(width, ATTENTION), nn.Tanh(), nn.Linear(ATTENTION, 1, bias=False)
        )

    def forward(self, maps: Tensor) -> Tensor:
        states = self.dropout(maps).unfold(2, SLICE, self.step).transpose(1, 2).flatten(2)
        for layer in self.layers:
            states = self.dropout(layer(states)[0])
        return states.mT @ self.scores(states).softmax(dim=1)


class Cram(Backbone):
    step, both_ways = 5, False

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv1d(len(shape.channels), MAPS, shape.samples(45), bias=False),
            nn.BatchNorm1d(MAPS),
            nn.ELU(),
            nn.MaxPool1d(shape.samples(75), shape.samples(10)),
        )
        self.body = OverSlices(self.step, self.both_ways)
        self.head = linear_head(shape.after(self.stem, self.body), shape.classes)
