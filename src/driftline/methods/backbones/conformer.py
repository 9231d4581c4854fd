"""EEG Conformer (Song et al. 2023)."""

from torch import Tensor, nn

from driftline.methods.backbones.base import Backbone, Dropout, Shape, TemporalSpatial

WIDTH, HEADS, DEPTH = 40, 10, 6


class Block(nn.Module):
    """Torch's own layer scales its scores by a head's width, and this by the whole width."""

    def __init__(self) -> None:
        super().__init__()
        self.projections = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge, self.dropout = nn.Linear(WIDTH, WIDTH), Dropout(0.5)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, 4 * WIDTH),
            nn.GELU(),
            Dropout(0.5),
            nn.Linear(4 * WIDTH, WIDTH),
        )

    def forward(self, tokens: Tensor) -> Tensor:
        by_head = self.projections(tokens).unflatten(2, (3, HEADS, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4)
        attention = (queries / WIDTH**0.5 @ keys.mT).softmax(dim=3)
        attended = (self.dropout(attention) @ values).transpose(1, 2).flatten(2)
        tokens = tokens + self.dropout(self.merge(attended))
        return tokens + self.dropout(self.mlp(tokens))


class Transposed(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mT


class Conformer(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            TemporalSpatial(len(shape.channels), WIDTH, shape.samples(25)),
            nn.BatchNorm1d(WIDTH),
            nn.ELU(),
            nn.AvgPool1d(shape.samples(75), shape.samples(15)),
            Dropout(0.5),
            nn.Conv1d(WIDTH, WIDTH, 1),
        )
        self.body = nn.Sequential(Transposed(), *(Block() for _ in range(DEPTH)), Transposed())
        self.head = nn.Sequential(
            nn.Flatten(),
            *(nn.Linear(shape.after(self.stem).numel(), 256), nn.ELU(), Dropout(0.5)),
            *(nn.Linear(256, 32), nn.ELU(), Dropout(0.3)),
            nn.Linear(32, shape.classes),
        )
