"""Torch's fused LSTM runs each member in turn: that beats a loop over bins for all at once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.rnn import RnnSettings
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.frontend import Step
from driftline.training.layers import Layers, dropped
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.settings import Unsmoothed
from driftline.training.streams import Streams

GATES = ("lstm.input", "lstm.state", "lstm.input_bias", "lstm.state_bias")
BINS_AT_ONCE = 4096


@flushed_denormals()
def fit(source: Sequence[Part], settings: RnnSettings, context: Context) -> Bundle:
    model = frontend.fit_frontend(source, Unsmoothed())
    length = windows.bins_in(settings.crop_ms, source[0].bin_s)
    crops = windows.labelled_crops(model, source, length, context.device)
    streams = Streams(context.seeds, context.device, "fit")
    sizes = len(model.info["channels"]), len(model.arrays["label_centre"])
    layers = initial(*sizes, settings.width, streams)
    optimiser = Adam(layers.starting(), settings.peak_rate, settings.decay, decoupled=True)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        x, y, weights = crops.draw(streams, settings.crops)
        outputs, _ = run(layers, dropped(x, settings.input_dropout, streams))
        optimiser.step(windows.weighted_error(outputs, y, weights))
    return model | layers.to_bundle()


def initial(channels: int, outputs: int, width: int, streams: Streams) -> Layers:
    layers, shapes = Layers(), [(4 * width, channels), (4 * width, width), *[(4 * width,)] * 2]
    for name, shape in zip(GATES, shapes, strict=True):
        layers[name] = streams.weights(width, *shape)
    layers.add_linear("out", width, outputs, streams)
    return layers


def run(layers: Layers, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
    hidden, state = hidden_states(layers, x, state)
    return layers.linear("out", hidden), state


def hidden_states(layers: Layers, x: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """From (member, crop, bin, channel). The state is (member, hidden or cell, 1, crop, width)."""
    if state is None:
        state = x.new_zeros(len(x), 2, 1, x.shape[1], layers["lstm.state"].shape[2])
    hidden, states = [], []
    for member, (inputs, own) in enumerate(zip(x, state, strict=True)):
        gates = [layers[name][member] for name in GATES]
        learns = torch.is_grad_enabled()
        outputs, *last = torch.lstm(inputs, tuple(own), gates, True, 1, 0.0, learns, False, True)
        hidden.append(outputs)
        states.append(torch.stack(last))
    return torch.stack(hidden), torch.stack(states)


def predict(model: Bundle, part: Part, context: Context) -> Array:
    layers = Layers.from_bundle(model, context.device)
    outputs = over_segments(layers, frontend.inputs(model, part), part, context)
    return frontend.in_target_unit(model, outputs)


def over_segments(layers: Layers, inputs: Array, part: Part, context: Context) -> Array:
    outputs = np.zeros((layers.members, len(part.signal), layers["out.bias"].shape[2]), "f4")
    for start, stop in part.segments:
        advance = _carrying_state(layers, context.device)
        for first in range(start, stop, BINS_AT_ONCE):
            bins = slice(first, min(first + BINS_AT_ONCE, stop))
            outputs[:, bins] = advance(inputs[..., bins, :])
    return outputs


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    scaled = frontend.input_stream(model, channels, bin_s)
    advance = _carrying_state(Layers.from_bundle(model, context.device), context.device)
    return lambda counts: frontend.in_target_unit(model, advance(scaled(counts)[None])[:, 0])


def _carrying_state(layers: Layers, device: str) -> Step:
    """From the next bins (time, channel), or each member's own, to (member, time, output)."""
    state = None

    @torch.no_grad()
    def advance(inputs: Array) -> Array:
        nonlocal state
        x = torch.tensor(inputs, device=device).expand(layers.members, -1, -1)
        outputs, state = run(layers, x[:, None], state)
        return outputs[:, 0].cpu().numpy()

    return advance
