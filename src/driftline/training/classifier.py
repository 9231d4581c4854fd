"""Training and applying a network that reads a whole trial, and gives its class.

Each trial is read alone, so its result does not depend on the others.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.augmentation import augmented
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import cross_entropy
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.pieces import Pieces
from driftline.training.settings import TrialNetwork, TrialTraining, Unsmoothed
from driftline.training.streams import Streams

FIXED = "fixed."  # starts the names of weights that are not trained
# Of inputs (member, trial, bin, channel) and `inside` (member, trial, bin, 1), which is zero in
# the padding. It gives logits (member, trial, class), or for each of its ticks (…, tick, class).
Network = Callable[[Tensor, Tensor], Tensor]
Loss = Callable[[Tensor, Tensor], Tensor]  # of logits and one-hot classes, for each trial


@dataclass(frozen=True)
class Plain:
    """The stages of a network that needs only its layers."""

    initial: Callable[[int, int, int, Streams], Layers]  # of its channels, classes and width
    logits: Callable[[Layers, float, Streams | None, Tensor, Tensor], Tensor]  # with dropout

    def fit(self, source: Sequence[Part], settings: TrialNetwork, context: Context) -> Bundle:
        model, streams = described(source, settings), Streams(context.seeds, context.device, "fit")
        layers = self.initial(*sizes_of(model), settings.width, streams)
        network = partial(self.logits, layers, settings.dropout, streams)
        return trained(model, layers, network, source, settings, context, streams)

    def classify(self, model: Bundle, part: Part, context: Context) -> Array:
        layers = Layers.from_bundle(model, context.device)
        return chances(model, part, context, partial(self.logits, layers, 0, None))


def described(source: Sequence[Part], settings: TrialNetwork) -> Bundle:
    """All of a model but its weights.

    Inputs are scaled but not centred, so that `across_channels` undoes a change of gain.
    """
    frontend.require_classes(source)
    days = [frontend.rooted(day) for day in source] if settings.steadied else source
    model = frontend.fit_frontend(days, Unsmoothed())
    centre, scale = model.arrays["input_centre"], model.arrays["input_scale"]
    if not settings.steadied:
        scale = np.full_like(scale, np.sqrt(np.mean(centre**2 + scale**2)))
    longest = windows.bins_in(settings.longest_ms, source[0].bin_s)
    info = {"longest": longest, "steadied": settings.steadied}
    return model | Bundle({"input_centre": 0 * centre, "input_scale": scale}, info)


def sizes_of(model: Bundle) -> tuple[int, int]:
    """Its numbers of channels and of classes."""
    return len(model.info["channels"]), len(model.arrays["label_centre"])


@flushed_denormals()
def trained(
    model: Bundle,
    layers: Layers,
    network: Network,
    source: Sequence[Part],
    settings: TrialTraining,
    context: Context,
    streams: Streams,
    loss: Loss = cross_entropy,
) -> Bundle:
    samples = [torch.tensor(each, device=context.device) for each in _labelled(model, source)]
    free = [layers[name] for name in sorted(layers) if not name.startswith(FIXED)]
    optimiser = Adam(free, settings.peak_rate, settings.decay, decoupled=True)
    for _ in annealed_steps(settings.steps, optimiser, context, streams):
        x, inside, columns = streams.samples(samples, settings.trials)
        logits = network(augmented(x, settings, streams), inside)
        optimiser.step(loss(logits, columns).mean(dim=1))
    return model | layers.to_bundle()


@torch.no_grad()
def chances(model: Bundle, part: Part, context: Context, network: Network) -> Array:
    """(member, trial, class)."""
    pieces = Pieces.of(part, model.info["longest"])
    found = [
        network(*each).softmax(dim=2).cpu().numpy() for each in batches(model, pieces, context)
    ]
    return pieces.by_window(np.concatenate(found, axis=1))


def batches(model: Bundle, pieces: Pieces, context: Context) -> Iterator[list[Tensor]]:
    inputs = _inputs(model, pieces.part)
    for some in pieces.in_batches():
        yield some.for_members(inputs, len(context.seeds), context.device)


def across_channels(x: Tensor, inside: Tensor) -> Tensor:
    """Each bin's z-scores over its channels, which take out what the whole array shares."""
    return functional.layer_norm(x, x.shape[3:]) * inside


def _inputs(model: Bundle, part: Part) -> Array:
    return frontend.inputs(model, frontend.rooted(part) if model.info["steadied"] else part)


def _labelled(model: Bundle, source: Sequence[Part]) -> list[Array]:
    by_day, classes = [Pieces.of(day, model.info["longest"]) for day in source], sizes_of(model)[1]
    length, arrays = max(each.bins.shape[1] for each in by_day), []
    for pieces, day in zip(by_day, source, strict=True):
        assert day.classes is not None
        known = pieces.only(day.classes[pieces.windows] >= 0)
        inputs = _inputs(model, day)
        columns = np.eye(classes, dtype=np.float32)[day.classes[known.windows]]
        arrays.append([known.rows(inputs, length), known.rows(day.valid[:, None], length), columns])
    return [np.concatenate(each) for each in zip(*arrays, strict=True)]
