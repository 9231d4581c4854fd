"""Two generators and two discriminators. Tensors have the shape (member, sample, channel)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.settings import Settings
from driftline.training import frontend, rates, resuming
from driftline.training.context import Context
from driftline.training.mlp import Mlp, in_chunks
from driftline.training.optimiser import Adam
from driftline.training.ridge import apply_member_filters, filter_stream, fit_member_filters
from driftline.training.settings import FilterSettings
from driftline.training.stack import Case, Stack, Stackable
from driftline.training.streams import Streams


class Side(NamedTuple):
    """One day's networks."""

    generator: Mlp  # makes this day's rates from the other's
    discriminator: Mlp


def _prepare(day: Part, settings: AlignerSettings, context: Context) -> Case[AlignerSettings]:
    return _case(day, settings, context, any_units=False)


def _prepare_any(day: Part, settings: AlignerSettings, context: Context) -> Case[AlignerSettings]:
    return _case(day, settings, context, any_units=True)


def _case(
    day: Part, settings: AlignerSettings, context: Context, any_units: bool
) -> Case[AlignerSettings]:
    source = frontend.populations(context.source)[-1]
    model = own = _rate_scale(source, settings)
    if any_units and not frontend.shares_channels(model, day):
        own = _rate_scale([day], settings)
        settings = replace(settings, identity_weight=0)  # No unit is the same on both days.
    samples = rates.both_days(model, source, day, own)
    model |= own.under("new_day")
    fewest = min(map(len, samples.values()))
    return Case.passing_over(fewest, settings.batch, model, settings, samples)


def _rate_scale(days: Sequence[Part], settings: AlignerSettings) -> Bundle:
    model = frontend.choose_channels(days, settings.smoothing)
    return rates.with_rate_scale(model, days, settings.mean_input)


def _train(stack: Stack[AlignerSettings]) -> list[Bundle]:
    settings, streams, (source, target) = stack.settings, stack.streams, stack.samples.values()
    old, new = (
        Side(
            Mlp.initial([other, own, own, own], settings.dropout, streams),
            Mlp.initial([own, own, own, 1], settings.dropout, streams),
        )
        for own, other in [(source.width, target.width), (target.width, source.width)]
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
align_any_units = Stackable(_prepare_any, _train, "adapt")


def read_out(model: Bundle, day: Part, settings: Settings, context: Context) -> Bundle:
    """A Wiener filter on the aligned rates, from the new day's labelled trials."""
    taps = (len(model.arrays["filter"]) - 1) // len(model.info["channels"])
    return fit_member_filters(
        model, [day], [_aligned(model, day, context)], FilterSettings(taps=taps)
    )


def losses(
    old: Side, new: Side, x: Tensor, y: Tensor, settings: AlignerSettings, noise: Streams | None
) -> tuple[Tensor, Tensor]:
    """Of the generators and of the discriminators, for source rates x and new rates y."""
    generating, judging = [], []
    for side, other, real, foreign in (old, new, x, y), (new, old, y, x):
        fake = side.generator(foreign, noise).relu_()
        same = side.generator(real, noise).relu_() if x.shape == y.shape else real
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
    return apply_member_filters(model, _aligned(model, part, context), part)


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    if "rate_gain" not in model.arrays:
        return wiener.stream(model, channels, bin_s, context)
    smoothed = frontend.smoothed_stream(model.inner("new_day"), channels, bin_s)
    aligned, filtered = _aligner(model, context), filter_stream(model)
    return lambda counts: filtered(aligned(smoothed(counts)[None])[:, 0])


def _aligned(model: Bundle, part: Part, context: Context) -> Array:
    return _aligner(model, context)(frontend.smoothed(model.inner("new_day"), part))


def _aligner(model: Bundle, context: Context) -> Callable[[Array], Array]:
    aligned = aligned_signal(model, context)
    return lambda signal: frontend.scaled(model, aligned(signal))


def aligned_signal(model: Bundle, context: Context) -> Callable[[Array], Array]:
    """From the new day's smoothed bins (time, channel) to the source's (member, time, channel)."""
    generator, own = Mlp.from_bundle(model, context.device), model.inner("new_day")

    def aligned(signal: Array) -> Array:
        outputs = in_chunks(lambda x: generator(x).relu_(), rates.as_rates(own, signal), context)
        return rates.as_signal(model, outputs)

    return aligned


def _mean(values: Tensor) -> Tensor:
    return values.mean(dim=(1, 2))
