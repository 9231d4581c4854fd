"""Tensors are (member, window, bin, width)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.lfads import LfadsSettings
from driftline.part import Part
from driftline.training import frontend, ridge, windows
from driftline.training.context import Context
from driftline.training.frontend import Step
from driftline.training.layers import Layers, dropped
from driftline.training.streams import Streams

PRIOR_VARIANCE = 0.1


class Inferred(NamedTuple):
    states: Tensor  # the generator's
    factors: Tensor
    kl: Tensor  # (member,): of the initial state and the inputs, for one window


def initial(settings: LfadsSettings, channels: int, outputs: int, streams: Streams) -> Layers:
    layers, width, factors = Layers(), settings.width, settings.latent_factors
    grus = {"forward": settings.read_in, "backward": settings.read_in}
    grus |= {"controller": 2 * width + factors, "generator": settings.inferred_inputs}
    for name, inputs in grus.items():
        layers.add_linear(f"{name}.input", inputs, 3 * width, streams)
        layers.add_linear(f"{name}.state", width, 3 * width, streams)
    linear = {
        "read_in": (channels, settings.read_in),
        "start": (2 * width, 2 * width),
        "nudge": (width, 2 * settings.inferred_inputs),
        "factors": (width, factors),
        "log_rates": (factors, channels),
        "behaviour": (factors, outputs),
    }
    for name, sizes in linear.items():
        layers.add_linear(name, *sizes, streams)
    return layers


def gru(layers: Layers, name: str, inputs: Tensor, state: Tensor) -> Tensor:
    """One bin, as `torch.nn.GRUCell` computes it."""
    width = state.shape[2]
    x, x_new = layers.linear(f"{name}.input", inputs).split(2 * width, dim=2)
    h, h_new = layers.linear(f"{name}.state", state).split(2 * width, dim=2)
    reset, keep = (x + h).sigmoid().chunk(2, dim=2)
    return torch.addcmul(x_new, reset, h_new).tanh().lerp(state, keep)


def infer(layers: Layers, x: Tensor, noise: Streams | None = None, dropout: float = 0) -> Inferred:
    """From the posteriors' means or, with `noise`, from samples. NoMAD adds the aligner."""
    if "aligner.0.weight" in layers:
        x = layers.mlp("aligner", x)
    bins = dropped(layers.linear("read_in", x), dropout, noise).unbind(dim=2)
    rest = x.new_zeros(*x.shape[:2], layers["factors.weight"].shape[1])
    forward, backward = [rest], [rest]
    for early, late in zip(bins, reversed(bins), strict=True):
        forward.append(gru(layers, "forward", early, forward[-1]))
        backward.append(gru(layers, "backward", late, backward[-1]))

    start = layers.linear("start", torch.cat([forward[-1], backward[-1]], dim=2))
    state, control, nudges, states = _drawn(start, noise), rest, [], []
    factors = [layers.linear("factors", state)]
    for past, future in zip(forward[1:], backward[:0:-1], strict=True):
        control = gru(layers, "controller", torch.cat([past, future, factors[-1]], dim=2), control)
        nudges.append(layers.linear("nudge", control))
        states.append(state := gru(layers, "generator", _drawn(nudges[-1], noise), state))
        factors.append(layers.linear("factors", state))
    kl = kl_from_prior(start) + kl_from_prior(torch.stack(nudges, dim=2))
    return Inferred(torch.stack(states, dim=2), torch.stack(factors[1:], dim=2), kl)


def kl_from_prior(posterior: Tensor) -> Tensor:
    """The last axis holds means, then log variances. Summed within a window."""
    mean, log_variance = posterior.chunk(2, dim=-1)
    ratio = log_variance - math.log(PRIOR_VARIANCE)
    terms = (ratio.exp() + mean.square() / PRIOR_VARIANCE - 1 - ratio) / 2
    return terms.flatten(2).sum(dim=2).mean(dim=1)


def _drawn(posterior: Tensor, noise: Streams | None) -> Tensor:
    mean, log_variance = posterior.chunk(2, dim=-1)
    return mean + (log_variance / 2).exp() * noise.normal(*mean.shape[1:]) if noise else mean


def reader(model: Bundle, context: Context) -> windows.Reader:
    """The encoder reads both ways, so only the last state of each window is causal."""
    layers = Layers.from_bundle(model, context.device)
    return windows.Reader(
        lambda x: infer(layers, x).states[:, :, -1:], model.info["window"], context
    )


def predict(model: Bundle, part: Part, context: Context) -> Array:
    states = reader(model, context).decode(frontend.inputs(model, part), part)
    return ridge.apply_member_filters(model, states, part)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    scaled, states = frontend.input_stream(model, channels, bin_s), reader(model, context).stream()
    filtered = ridge.filter_stream(model)
    return lambda counts: filtered(states(scaled(counts)))
