"""Tokens are (seed, crop, bin × patch, width). A token sees those of its own and earlier bins."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.ndt2 import Ndt2Settings
from driftline.methods.regressor import Regressor
from driftline.nn import Dropout, Generators, LayerNorm, Linear, NetworkModel, feed_forward
from driftline.nn.inference import SlidingWindow

SMALL = 0.1  # the SD of learned positions and tokens, at the start


class Block(nn.Module):
    """A pre-norm transformer block."""

    def __init__(self, settings: Ndt2Settings, rng: Generators) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.query, self.key_value = Linear(width, width, rng), Linear(width, 2 * width, rng)
        self.mix = Linear(width, width, rng)
        self.feed = feed_forward(width, 2 * width, width, rng=rng)
        self.first_norm, self.second_norm = LayerNorm(width, rng), LayerNorm(width, rng)
        self.dropout = Dropout(settings.dropout, rng)

    def forward(self, x: Tensor, seen: Tensor, memory: Tensor | None = None) -> Tensor:
        """x attends to `memory`, or else to itself, where `seen` (query, key) is true."""
        normed = self.first_norm(x)
        others = normed if memory is None else self.first_norm(memory)
        keys, values = self.key_value(others).chunk(2, dim=3)
        q, k, v = (
            each.flatten(0, 1).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for each in (self.query(normed), keys, values)
        )
        attended = functional.scaled_dot_product_attention(q, k, v, seen).transpose(1, 2)
        x = x + self.dropout(self.mix(attended.reshape(x.shape)))
        return x + self.dropout(self.feed(self.second_norm(x)))


class Ndt2(nn.Module):
    def __init__(
        self, channels: int, outputs: int, window: int, settings: Ndt2Settings, rng: Generators
    ) -> None:
        super().__init__()
        width, self.patches = settings.width, -(-channels // settings.patch)
        self.time, self.space, self.day, self.mask_token, self.behaviour_token = (
            nn.Parameter(SMALL * rng.normal(rows, width))
            for rows in (window, self.patches, 1, 1, 1)
        )
        self.embed = Linear(self.patches * settings.patch, width, rng)  # a block for each patch
        self.encoder = nn.ModuleList(Block(settings, rng) for _ in range(settings.encoder_layers))
        self.behaviour_block = Block(settings, rng)
        self.decoder = nn.ModuleList(Block(settings, rng) for _ in range(settings.decoder_layers))
        self.rates, self.head = Linear(width, settings.patch, rng), Linear(width, outputs, rng)
        bins = torch.arange(window, device=rng.device)
        of_token = bins[:, None].expand(-1, self.patches).flatten()
        self.seen_by_token = of_token[:, None] >= of_token
        self.seen_by_bin = bins[:, None] >= of_token

    def forward(self, x: Tensor) -> Tensor:
        """From (seed, crop, bin, channel) to (seed, crop, bin, output)."""
        return self.behaviour(self.encode(x, self.day))

    def in_patches(self, x: Tensor) -> Tensor:
        """From (seed, crop, bin, channel) to (seed, crop, bin, patch, channel)."""
        padded = functional.pad(x, (0, self.embed.inputs - x.shape[3]))
        return padded.unflatten(3, (self.patches, -1))

    def encode(self, x: Tensor, day: Tensor, masked: Tensor | None = None) -> Tensor:
        """`day` is (seed, crop or 1, width); `masked` is (seed, crop, token, 1)."""
        weights = self.embed.weight.unflatten(1, (self.patches, -1))
        tokens = torch.einsum("mstpc,mpcw->mstpw", self.in_patches(x), weights).flatten(2, 3)
        tokens = tokens + self.embed.bias[:, None]
        if masked is not None:
            tokens = torch.where(masked, self.mask_token[:, None], tokens)
        places = (self.time[:, :, None] + self.space[:, None]).flatten(1, 2)
        tokens = tokens + places[:, None] + day[:, :, None]
        for block in self.encoder:
            tokens = block(tokens, self.seen_by_token)
        return tokens

    def log_rates(self, tokens: Tensor) -> Tensor:
        """Each patch's, from the encoded tokens."""
        for block in self.decoder:
            tokens = block(tokens, self.seen_by_token)
        return self.rates(tokens)

    def behaviour(self, tokens: Tensor) -> Tensor:
        """A query for each bin attends to the encoded tokens."""
        queries = (self.behaviour_token + self.time)[:, None].expand(-1, tokens.shape[1], -1, -1)
        return self.head(self.behaviour_block(queries, self.seen_by_bin, tokens))


@dataclass(frozen=True, kw_only=True)
class Ndt2Model(Regressor, NetworkModel[Ndt2]):
    settings: Ndt2Settings
    window: int  # bins

    def build(self, rng: Generators) -> Ndt2:
        return Ndt2(self.inputs.width, self.labels.width, self.window, self.settings, rng)

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self._sliding(context).decode(x, part)

    def decode_stream(self, context: Context) -> Step:
        return self._sliding(context).stream()

    def _sliding(self, context: Context) -> SlidingWindow:
        """Windows overlap by three quarters, so each bin has at least that much past."""
        network, hop = self.network(context), max(self.window // 4, 1)
        return SlidingWindow(lambda x: network(x)[:, :, -hop:], self.window, context, hop)
