"""MIN2Net (Autthasan et al. 2022), which was published at 100 Hz."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones.base import Backbone, Shape, Trials, linear_head

MAPS, POOL = 10, 4


class Min2Net(Backbone):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        channels, first_pool = len(shape.channels), shape.samples(POOL, 100)
        latent = channels if shape.classes == 2 else 64
        self.stem = _block(channels, channels, shape.samples(64, 100), first_pool)
        size = shape.after(self.stem, second := _block(channels, MAPS, 32, POOL))
        self.body = nn.Sequential(second, linear_head(size, latent), nn.Unflatten(1, (latent, 1)))
        self.head = linear_head(torch.Size([latent]), shape.classes)
        self.decoder = nn.Sequential(
            linear_head(torch.Size([latent]), size.numel()),
            nn.ELU(),
            nn.Unflatten(1, size),
            nn.ConvTranspose1d(MAPS, MAPS, 64, POOL),
            nn.ELU(),
            nn.ConvTranspose1d(MAPS, channels, shape.samples(32, 100), first_pool),
        )

    def loss(self, batch: Trials) -> Tensor:
        latent, length = self.body(self.stem(batch.signal)), batch.signal.shape[2]
        rebuilt = self.decoder(latent)
        rebuilt = rebuilt.narrow(2, (rebuilt.shape[2] - length) // 2, length)
        return (
            functional.mse_loss(rebuilt, batch.signal)
            + triplet_loss(latent.flatten(1), batch.classes)
            + functional.cross_entropy(self.head(latent), batch.classes)
        )


def triplet_loss(points: Tensor, classes: Tensor) -> Tensor:
    """The mean hinge over all triplets in the batch, with a margin of one."""
    distances, alike = torch.cdist(points, points), classes[:, None] == classes
    itself = torch.eye(len(points), dtype=torch.bool, device=points.device)
    triplets = (alike & ~itself)[:, :, None] & ~alike[:, None]
    hinges = (distances[:, :, None] - distances[:, None] + 1).relu()
    return (hinges * triplets).sum() / triplets.sum().clamp(min=1)


def _block(inputs: int, maps: int, kernel: int, pool: int) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, maps, kernel, padding=kernel // 2)
    return nn.Sequential(convolution, nn.ELU(), nn.BatchNorm1d(maps), nn.AvgPool1d(pool))
