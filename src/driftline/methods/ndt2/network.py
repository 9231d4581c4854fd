"""Tokens are (member, crop, bin × patch, width). A token sees those of its own and earlier bins."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from driftline.bundle import Array, Bundle
from driftline.methods.ndt2 import Ndt2Settings
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.frontend import Step
from driftline.training.layers import Layers, dropped
from driftline.training.streams import Streams

SMALL = 0.1  # the SD of learned positions and tokens, at the start


def initial(
    settings: Ndt2Settings, window: int, channels: int, outputs: int, streams: Streams
) -> Layers:
    layers, width, patches = Layers(), settings.width, -(-channels // settings.patch)
    learned = {"time": window, "space": patches, "day": 1, "blank": 1, "question": 1}
    for name, rows in learned.items():
        layers[name] = SMALL * streams.normal(rows, width)
    layers.add_linear("embed", patches * settings.patch, width, streams)  # a block for each patch
    blocks = [f"encoder{i}" for i in range(settings.encoder_layers)] + ["behaviour"]
    for block in blocks + [f"decoder{i}" for i in range(settings.decoder_layers)]:
        for name, size in {"query": width, "key_value": 2 * width, "mix": width}.items():
            layers.add_linear(f"{block}.{name}", width, size, streams)
        layers.add_mlp(f"{block}.feed", [width, 2 * width, width], streams)
        for name in ("first_norm", "second_norm"):
            layers.add_norm(f"{block}.{name}", width, streams)
    layers.add_linear("log_rates", width, settings.patch, streams)
    layers.add_linear("out", width, outputs, streams)
    return layers


class Network:
    def __init__(
        self, layers: Layers, heads: int, dropout: float = 0, noise: Streams | None = None
    ):
        self.layers, self._heads, self._dropout, self._noise = layers, heads, dropout, noise
        bins, self.patches = layers["time"].shape[1], layers["space"].shape[1]
        self._bins = torch.arange(bins, device=layers["time"].device)
        self._bin_of_token = self._bins[:, None].expand(-1, self.patches).flatten()

    def in_patches(self, x: Tensor) -> Tensor:
        """From (member, crop, bin, channel) to (member, crop, bin, patch, channel)."""
        padding = self.layers["embed.weight"].shape[1] - x.shape[3]
        return functional.pad(x, (0, padding)).unflatten(3, (self.patches, -1))

    def encode(self, x: Tensor, day: Tensor, hidden: Tensor | None = None) -> Tensor:
        """`day` is (member, crop or 1, width); `hidden` is (member, crop, token, 1)."""
        layers = self.layers
        weights = layers["embed.weight"].unflatten(1, (self.patches, -1))
        tokens = torch.einsum("mstpc,mpcw->mstpw", self.in_patches(x), weights).flatten(2, 3)
        tokens = tokens + layers["embed.bias"][:, None]
        if hidden is not None:
            tokens = torch.where(hidden, layers["blank"][:, None], tokens)
        places = (layers["time"][:, :, None] + layers["space"][:, None]).flatten(1, 2)
        return self._blocks("encoder", tokens + places[:, None] + day[:, :, None])

    def log_rates(self, encoded: Tensor) -> Tensor:
        return self.layers.linear("log_rates", self._blocks("decoder", encoded))

    def behaviour(self, encoded: Tensor) -> Tensor:
        """(member, crop, bin, output): a question for each bin attends to the tokens."""
        questions = (self.layers["question"] + self.layers["time"])[:, None]
        questions = questions.expand(-1, encoded.shape[1], -1, -1)
        return self.layers.linear("out", self._block("behaviour", questions, encoded, self._bins))

    def _blocks(self, name: str, tokens: Tensor) -> Tensor:
        index = 0
        while f"{name}{index}.mix.weight" in self.layers:
            tokens = self._block(f"{name}{index}", tokens, tokens, self._bin_of_token)
            index += 1
        return tokens

    def _block(self, name: str, x: Tensor, tokens: Tensor, bin_of_x: Tensor) -> Tensor:
        layers, normed = self.layers, self.layers.norm(f"{name}.first_norm", x)
        others = normed if tokens is x else layers.norm(f"{name}.first_norm", tokens)
        keys, values = layers.linear(f"{name}.key_value", others).chunk(2, dim=3)
        q, k, v = (
            each.flatten(0, 1).unflatten(2, (self._heads, -1)).transpose(1, 2)
            for each in (layers.linear(f"{name}.query", normed), keys, values)
        )
        seen = bin_of_x[:, None] >= self._bin_of_token
        attended = functional.scaled_dot_product_attention(q, k, v, seen).transpose(1, 2)
        mixed = layers.linear(f"{name}.mix", attended.reshape(x.shape))
        x = x + dropped(mixed, self._dropout, self._noise)
        fed = layers.mlp(f"{name}.feed", layers.norm(f"{name}.second_norm", x))
        return x + dropped(fed, self._dropout, self._noise)


def predict(model: Bundle, part: Part, context: Context) -> Array:
    outputs = _reader(model, context).decode(frontend.inputs(model, part), part)
    return frontend.in_target_unit(model, outputs)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    scaled, read = frontend.input_stream(model, channels, bin_s), _reader(model, context).stream()
    return lambda counts: frontend.in_target_unit(model, read(scaled(counts)))


def _reader(model: Bundle, context: Context) -> windows.Reader:
    """Windows overlap by three quarters, so each bin is decoded with at least that much past."""
    layers = Layers.from_bundle(model, context.device)
    network, length = Network(layers, model.info["heads"]), layers["time"].shape[1]
    hop = max(length // 4, 1)

    def outputs(x: Tensor) -> Tensor:
        return network.behaviour(network.encode(x, layers["day"]))[:, :, -hop:]

    return windows.Reader(outputs, length, context, hop)
