"""Two generators and two discriminators. Tensors have the shape (member, sample, channel)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.training import frontend, rates, resuming
from driftline.training.context import Context
from driftline.training.mlp import Mlp, in_chunks
from driftline.training.optimiser import Adam
from driftline.training.ridge import apply_filter, filter_stream
from driftline.training.stack import Case, Stack, Stackable
from driftline.training.streams import Streams


class Side(NamedTuple):
    """One day's networks."""

    generator: Mlp  # makes this day's rates from the other's
    discriminator: Mlp


def _prepare(day: Part, settings: AlignerSettings, context: Context) -> Case[AlignerSettings]:
    model = frontend.choose_channels(context.source, settings.smoothing)
    model = rates.with_rate_scale(model, context.source, settings.mean_input)
    samples = rates.both_days(model, day, context)
    fewest = min(map(len, samples.values()))
    return Case.passing_over(fewest, settings.batch, model, settings, samples)


def _train(stack: Stack[AlignerSettings]) -> list[Bundle]:
    settings, streams, (source, target) = stack.settings, stack.streams, stack.samples.values()
    width = source.width
    old, new = (
        Side(*(Mlp.initial([width] * 3 + [out], settings.dropout, streams) for out in (width, 1)))
        for _ in range(2)
    )
    generators, discriminators = (
        Adam(one.parameters + other.parameters, rate, pace=stack.pace)
        for one, other, rate in [
            (old.generator, new.generator, settings.generator_rate),
            (old.discriminator, new.discriminator, settings.discriminator_rate),
        ]
    )
    state = generators.state + discriminators.state
    for _ in resuming.epochs(settings.epochs, stack.context, streams, state):
        source_rows, target_rows = (streams.batches(x.sizes, stack.batch) for x in (source, target))
        for step in stack.pace.epoch():
            x, y = source[source_rows[step]], target[target_rows[step]]
            generating, judging = losses(old, new, x, y, settings, streams)
            # A generator step does not change the discriminators, so one forward pass serves both.
            gradients = generators.gradients(generating, keep_graph=True)
            discriminators.step(judging)
            generators.descend(gradients)
    return stack.models(old.generator)


align = Stackable(_prepare, _train, "adapt")


def losses(
    old: Side, new: Side, x: Tensor, y: Tensor, settings: AlignerSettings, noise: Streams | None
) -> tuple[Tensor, Tensor]:
    """Of the generators and of the discriminators, for source rates x and new rates y."""
    generating, judging = [], []
    for side, other, real, foreign in (old, new, x, y), (new, old, y, x):
        fake, same = (side.generator(each, noise).relu_() for each in (foreign, real))
        back = other.generator(fake, noise).relu_()
        on_fake, on_real = (side.discriminator(each, noise) for each in (fake, real))
        generating.append(
            _mean((on_fake - 1).square())
            + settings.cycle_weight * _mean((back - foreign).abs())
            + settings.identity_weight * _mean((same - real).abs())
        )
        judging.append((_mean((on_real - 1).square()) + _mean(on_fake.square())) / 2)
    return generating[0] + generating[1], judging[0] + judging[1]


def predict(model: Bundle, part: Part, context: Context) -> Array:
    if "rate_gain" not in model.arrays:  # A source day is not aligned.
        return wiener.predict(model, part, context)
    inputs = _aligner(model, context)(frontend.smoothed(model, part))
    return np.stack([apply_filter(model, model.arrays["filter"], each, part) for each in inputs])


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    if "rate_gain" not in model.arrays:
        return wiener.stream(model, channels, bin_s, context)
    smoothed, aligned = frontend.smoothed_stream(model, channels, bin_s), _aligner(model, context)
    filtered = filter_stream(model)
    return lambda counts: filtered(aligned(smoothed(counts)[None])[:, 0])


def _aligner(model: Bundle, context: Context) -> Callable[[Array], Array]:
    """From smoothed bins (time, channel) to the filter's inputs (member, time, channel)."""
    generator = Mlp.from_bundle(model, context.device)

    def aligned(signal: Array) -> Array:
        outputs = in_chunks(lambda x: generator(x).relu_(), rates.as_rates(model, signal), context)
        return frontend.scaled(model, rates.as_signal(model, outputs))

    return aligned


def _mean(values: Tensor) -> Tensor:
    return values.mean(dim=(1, 2))
