"""Eq. 1 to 3, and the heads (Eq. 5 to 10). Activations are (seed, trial, bin, width).

`mask` is (seed, trial, bin, 1), and zero in the padding. No output depends on the padding.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.multitask import NetworkSettings
from driftline.nn import LSTM, Generators, Linear, feed_forward

HEAD_WIDTH = 64
KERNEL = 5  # bins; layer k of the CNN spreads them 2^k apart
EPSILON = 1e-5


class BatchNormElu(nn.Module):
    """Batch normalisation that leaves out the padding, and then an ELU."""

    moments: Tensor  # (seed, mean or variance, width), for evaluation

    def __init__(self, width: int, rng: Generators) -> None:
        super().__init__()
        self.weight = nn.Parameter(rng.zeros(1, width) + 1)
        self.bias = nn.Parameter(rng.zeros(1, width))
        self.register_buffer("moments", rng.zeros(2, width))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        rows = x.flatten(1, 2)
        if self.training:
            shares = functional.normalize(mask.flatten(1, 2).mT, p=1, dim=2)
            mean = shares @ rows
            variance = (shares @ rows.square() - mean.square()).clamp_min(0)
            self.moments = torch.cat([mean, variance], dim=1).detach()
        else:
            mean, variance = self.moments.chunk(2, dim=1)
        gain = self.weight * (variance + EPSILON).rsqrt()
        return functional.elu(torch.addcmul(self.bias - mean * gain, rows, gain)).view_as(x)


class BidirectionalLstm(nn.Module):
    def __init__(self, inputs: int, width: int, rng: Generators) -> None:
        super().__init__()
        self.forwards, self.backwards = LSTM(inputs, width // 2, rng), LSTM(inputs, width // 2, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        forwards, backwards = self.forwards(x)[0], self.backwards(_reversed(x, mask))[0]
        return torch.cat([forwards, _reversed(backwards, mask)], dim=3)


class DilatedConvolution(nn.Module):
    """With a kernel of one, it is the MLP's layer."""

    def __init__(self, inputs: int, width: int, kernel: int, dilation: int, rng: Generators):
        super().__init__()
        self.kernel, self.dilation = kernel, dilation
        self.linear = Linear(kernel * inputs, width, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        if self.kernel == 1:
            return self.linear(x)
        padded = functional.pad(x * mask, (0, 0, *[self.dilation * (self.kernel // 2)] * 2))
        taps = [padded.narrow(2, tap * self.dilation, x.shape[2]) for tap in range(self.kernel)]
        return self.linear(torch.cat(taps, dim=3))


class Block(nn.Module):
    def __init__(self, level: int, settings: NetworkSettings, rng: Generators) -> None:
        super().__init__()
        widths = settings.width if level else settings.maps, settings.width
        kernel = KERNEL if settings.backbone == "cnn" else 1
        self.temporal: BidirectionalLstm | DilatedConvolution = (
            BidirectionalLstm(*widths, rng)
            if settings.backbone == "rnn"
            else DilatedConvolution(*widths, kernel, 2**level, rng)
        )
        self.norm = BatchNormElu(settings.width, rng)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.norm(self.temporal(x, mask), mask)


class MultiTask(nn.Module):
    """A spatial filter for each population of units, a shared backbone, and the tasks' heads."""

    task_weights: Tensor  # (seed, task), as training left them

    def __init__(
        self,
        filters: int,
        units: int,
        outputs: Sequence[int],
        days: int,
        settings: NetworkSettings,
        rng: Generators,
    ) -> None:
        super().__init__()
        self.spatial = rng.parameter(filters, units, settings.maps, fan_in=units)
        self.spatial_norm = BatchNormElu(settings.maps, rng)
        self.blocks = nn.ModuleList(Block(level, settings, rng) for level in range(settings.depth))
        width = settings.width
        self.heads = nn.ModuleList(feed_forward(width, HEAD_WIDTH, n, rng=rng) for n in outputs)
        self.identity_head: nn.Module | None = None
        if settings.identity_weight:  # Its own generators leave the rest as it is without it.
            own = Generators(rng.seeds, rng.device, "identity")
            self.identity_head = feed_forward(width, HEAD_WIDTH, days, rng=own)
        self.register_buffer("task_weights", rng.zeros(len(outputs)))

    def forward(self, x: Tensor, mask: Tensor, filters: Tensor) -> Tensor:
        """The shared features, zero in the padding. `filters` (seed, trial) picks each trial's."""
        picks = filters[..., None] == torch.arange(self.spatial.shape[1], device=x.device)
        # A product, as the gradient of an indexed read is not repeatable on a GPU.
        spatial = (picks.float() @ self.spatial.flatten(2)).unflatten(2, self.spatial.shape[2:])
        x = self.spatial_norm(x @ spatial, mask)
        for block in self.blocks:
            x = block(x, mask)
        return x * mask


def drop_units(x: Tensor, share: float, rng: Generators) -> Tensor:
    """Each trial loses its own units, for all of its bins."""
    return x * rng.dropout_mask(share, x.shape[1], 1, x.shape[3]) if share else x


def _reversed(x: Tensor, mask: Tensor) -> Tensor:
    """Each trial backwards within its own length, so that its padding is still read last."""
    lengths = mask.sum(dim=2).long().flatten(0, 1)
    places = torch.arange(x.shape[2], device=x.device)
    firsts = x.shape[2] * torch.arange(len(lengths), device=x.device)[:, None]
    order = firsts + torch.where(places < lengths, lengths - 1 - places, places)
    return x.flatten(0, 2).index_select(0, order.flatten()).view_as(x)
