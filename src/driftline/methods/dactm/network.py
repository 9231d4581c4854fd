"""Eq. 1 and 4 to 16. A module that the model was made without has no weights."""

from dataclasses import dataclass

import torch
from torch import Tensor

from driftline.methods.ctm import core
from driftline.methods.dactm import DactmSettings
from driftline.methods.dactm.stem import add_stem, stem
from driftline.training.classifier import across_channels
from driftline.training.layers import Layers, dropped
from driftline.training.streams import Streams

LEAST_VARIANCE = 0.05  # A channel that is silent in a trial has almost none of its own.


def initial(settings: DactmSettings, channels: int, classes: int, streams: Streams) -> Layers:
    layers, width, statistics = Layers(), settings.width, 2 * channels + 2
    add_stem(layers, channels, width, streams)
    core.add_core(layers, settings, classes, streams)
    if settings.drift_fusion:
        layers.add_mlp("fusion_gate", [statistics, width, width], streams)
    if context := width * settings.drift_context:
        layers.add_mlp("drift_context", [statistics, width, width], streams)
        layers.add_linear("drift_token", width, width, streams)
        layers.add_linear("query", settings.pairs + context, width, streams)
    if settings.dual_path:
        inputs = width + settings.neurons + settings.pairs + context
        layers.add_linear("context_out", inputs, classes, streams)
        layers.add_gate("alpha", streams)
    return layers


def drift_statistics(x: Tensor, inside: Tensor) -> tuple[Tensor, Tensor]:
    """Eq. 4, and d: each channel's mean and SD over the trial, then those of all channels."""
    shares = inside.mT / inside.sum(dim=2, keepdim=True)
    mean = shares @ x
    variance = shares @ (x - mean).square()
    spread = (variance + LEAST_VARIANCE).sqrt()
    overall = variance.mean(dim=3, keepdim=True) + mean.var(dim=3, correction=0, keepdim=True)
    drift = torch.cat([mean, spread, mean.mean(dim=3, keepdim=True), overall.sqrt()], dim=3)
    return (x - mean) / spread * inside, drift


@dataclass(frozen=True)
class Network:
    layers: Layers
    ticks: int
    dropout: float = 0.0
    noise: Streams | None = None

    def __call__(self, x: Tensor, inside: Tensor) -> Tensor:
        """Logits (member, trial, tick, class)."""
        layers, (standardised, drift) = self.layers, drift_statistics(x, inside)
        tokens = self.tokens(across_channels(x, inside), inside)
        if "fusion_gate.0.weight" in layers:
            gate = layers.mlp("fusion_gate", drift).sigmoid()
            tokens = tokens + gate * stem(layers, across_channels(standardised, inside), inside)
        tokens, context = core.with_positions(dropped(tokens, self.dropout, self.noise)), []
        if "drift_token.weight" in layers:
            context = [layers.mlp("drift_context", drift)[:, :, 0]]
            tokens = torch.cat([tokens, layers.linear("drift_token", context[0])[:, :, None]], 2)
            inside = torch.cat([inside, torch.ones_like(inside[:, :, :1])], dim=2)
        thoughts = core.think(
            layers,
            self.projected("keys_values", core.embedded(layers, tokens)),
            inside,
            lambda synchrony: self.projected("query", torch.cat([synchrony, *context], dim=2)),
            self.ticks,
            self.dropout,
            self.noise,
        )
        logits = self.projected("out", thoughts.synchrony)
        if "alpha" not in layers:
            return logits
        at_each_tick = [each[:, :, None].expand(-1, -1, self.ticks, -1) for each in context]
        joined = torch.cat([*vars(thoughts).values(), *at_each_tick], dim=3)
        return logits + layers.gated("alpha", layers.linear("context_out", joined))

    def tokens(self, x: Tensor, inside: Tensor) -> Tensor:
        return stem(self.layers, x, inside)

    def projected(self, name: str, x: Tensor) -> Tensor:
        return self.layers.linear(name, x)
