"""A bin's token has a value for each unit: tensors are (seed, trial, bin, unit)."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Array, Context, Part
from driftline.methods.regressor import Regressor
from driftline.methods.stndt import StndtSettings
from driftline.nn import Dropout, Generators, LayerNorm, Linear, NetworkModel, feed_forward
from driftline.training import PaddedTrials

HEADS = 2
SMALL = 0.1  # the SD of learned positions, at the start
TRIALS_AT_ONCE = 32


class Block(nn.Module):
    """Attention over time, attention over units, and a feed-forward layer."""

    def __init__(self, bins: int, units: int, settings: StndtSettings, rng: Generators) -> None:
        super().__init__()
        width, self.dropout = settings.width, Dropout(settings.dropout, rng)
        self.temporal, self.mix = Linear(units, 3 * width, rng), Linear(width, units, rng)
        self.spatial = Linear(bins, 2 * width, rng)
        self.feed = feed_forward(units, 2 * width, units, rng=rng)
        self.time_norm, self.space_norm, self.feed_norm = (LayerNorm(units, rng) for _ in range(3))

    def forward(self, tokens: Tensor, by_unit: Tensor, seen: Tensor) -> Tensor:
        """`by_unit` is the input as (seed, trial, unit, bin); `seen` is false in the padding."""
        projected = self.temporal(self.time_norm(tokens))
        q, k, v = projected.flatten(0, 1).unflatten(2, (3 * HEADS, -1)).transpose(1, 2).chunk(3, 1)
        attended = functional.scaled_dot_product_attention(q, k, v, seen).transpose(1, 2)
        tokens = tokens + self.dropout(self.mix(attended.reshape(*tokens.shape[:3], -1)))

        q, k = self.spatial(by_unit).chunk(2, dim=3)
        among_units = torch.softmax(q @ k.mT / q.shape[3] ** 0.5, dim=3)
        tokens = tokens + self.dropout(self.space_norm(tokens) @ among_units.mT)
        return tokens + self.dropout(self.feed(self.feed_norm(tokens)))


class Stndt(nn.Module):
    def __init__(self, bins: int, units: int, settings: StndtSettings, rng: Generators) -> None:
        super().__init__()
        self.bin_positions = nn.Parameter(SMALL * rng.normal(1, bins, units))
        self.unit_positions = nn.Parameter(SMALL * rng.normal(1, units, bins))
        self.blocks = nn.ModuleList(
            Block(bins, units, settings, rng) for _ in range(settings.depth)
        )
        self.norm, self.log_rates = LayerNorm(units, rng), Linear(units, units, rng)

    def encode(self, x: Tensor, mask: Tensor) -> Tensor:
        """`mask` (seed, trial, bin, 1) is zero in the padding, which no bin attends to."""
        tokens, seen = x + self.bin_positions, mask.mT.flatten(0, 1)[:, None] > 0
        by_unit = functional.layer_norm(x.mT + self.unit_positions, x.shape[2:3])
        for block in self.blocks:
            tokens = block(tokens, by_unit, seen)
        return self.norm(tokens)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """The log rates."""
        return self.log_rates(self.encode(x, mask))


@dataclass(frozen=True, kw_only=True)
class StndtModel(Regressor, NetworkModel[Stndt]):
    settings: StndtSettings
    length: int  # bins in a padded trial
    filters: dict[str, WienerFilter] = field(default_factory=dict)  # on the rates, by target

    def build(self, rng: Generators) -> Stndt:
        return Stndt(self.length, self.inputs.width, self.settings, rng)

    def predict(self, part: Part, context: Context) -> Array:
        outputs = self.filters[context.target](self.rates(part, context), part)
        scaler = self.labels.scalers[self.labels.names.index(context.target)]
        return scaler.inverse_transform(outputs)

    def rates(self, part: Part, context: Context) -> Array:
        """(seed, time, unit), scaled as the inputs are, and zero between the windows."""
        network, trials = self.network(context), PaddedTrials.of(part, self.length)
        batches = trials.batches(self.inputs(part), context, TRIALS_AT_ONCE, self.length)
        rates = np.concatenate([network(*each).exp().cpu().numpy() for each in batches], axis=1)
        return trials.in_time(self.inputs.scaler.transform(rates))
