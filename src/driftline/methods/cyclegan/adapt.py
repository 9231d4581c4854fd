"""Training two generators and two discriminators, with least-squares adversarial losses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from torch import Tensor, nn

from driftline.linear.wiener import WienerFilter
from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.cyclegan.model import Aligner, CycleGanModel, Discriminator, Generator
from driftline.methods.interface import Array, Context, Part
from driftline.nn import Generators
from driftline.preprocessing import Preprocessor, Scaler, populations
from driftline.settings import Settings
from driftline.settings.preprocessing import FilterSettings
from driftline.training import Adam, Case, Stack, Stackable, resumable


@dataclass(frozen=True)
class Alignment:
    """What is added to each target's model."""

    aligner: Aligner


class Gan(nn.Module):
    """The generator of one day's rates, and their discriminator."""

    def __init__(self, channels: int, others: int, dropout: float, rng: Generators) -> None:
        super().__init__()
        self.generator = Generator(others, channels, dropout, rng)
        self.discriminator = Discriminator(channels, dropout, rng)


def prepare(
    day: Part,
    settings: AlignerSettings,
    context: Context,
    any_units: bool = False,
    square_root: bool = False,
) -> Case[Aligner, AlignerSettings]:
    scaler = Scaler(robust=False, mean_rate=settings.mean_input)
    rates = Preprocessor(square_root=square_root, smoothing=settings.smoothing, scaler=scaler)
    days = populations(context.source)[-1]
    source = new_day = rates.fit(days)
    if any_units and not source.shares_channels(day):
        new_day = rates.fit([day])
        settings = replace(settings, identity_weight=0)  # No unit is the same on both days.
    samples = {"source": _in_windows(source, days), "target": _in_windows(new_day, [day])}
    aligner = Aligner(new_day=new_day, source=source, dropout=settings.dropout)
    fewest = min(map(len, samples.values()))
    return Case(aligner, settings, samples, min(settings.batch, fewest), fewest)


def _train(stack: Stack[Aligner, AlignerSettings]) -> list[Alignment]:
    settings, rng, (source, target) = stack.settings, stack.rng, stack.samples.values()
    old = Gan(source.width, target.width, settings.dropout, rng)
    new = Gan(target.width, source.width, settings.dropout, rng)
    on_generators, on_discriminators = (
        Adam([*one.parameters(), *other.parameters()], rate, epoch=stack.epoch)
        for one, other, rate in [
            (old.generator, new.generator, settings.generator_rate),
            (old.discriminator, new.discriminator, settings.discriminator_rate),
        ]
    )
    state = old, new, on_generators, on_discriminators, rng
    for _ in resumable(settings.epochs, stack.context, *state):
        source_rows, target_rows = (rng.batches(x.lengths, stack.batch) for x in (source, target))
        for step in stack.epoch:
            x, y = source[source_rows[step]], target[target_rows[step]]
            generating, discriminating = losses(old, new, x, y, settings)
            # A generator step does not change the discriminators, so one forward pass serves both.
            gradients = on_generators.gradients(generating, retain_graph=True)
            on_discriminators.minimise(discriminating)
            on_generators.step(gradients)
    return [*map(Alignment, stack.unstack(old.generator))]


align = Stackable(prepare, _train, "adapt")
align_any_units = Stackable(partial(prepare, any_units=True), _train, "adapt")


def read_out(
    model: CycleGanModel, day: Part, settings: Settings, context: Context
) -> CycleGanModel:
    """A Wiener filter on the aligned rates, from the new day's labelled trials."""
    x, lags = model.preprocess(day, context), model.filter.taps(model.inputs.width)
    fitted = WienerFilter.fit([day], [x], [model.labels(day)], FilterSettings(taps=lags))
    return replace(model, filter=fitted)


def losses(
    old: Gan, new: Gan, x: Tensor, y: Tensor, settings: AlignerSettings
) -> tuple[Tensor, Tensor]:
    """The generators' loss and the discriminators', for source rates x and new rates y."""
    generating, discriminating = [], []
    for own, other, real, foreign in (old, new, x, y), (new, old, y, x):
        fake = own.generator(foreign)
        same = own.generator(real) if x.shape == y.shape else real
        back = other.generator(fake)
        on_fake, on_real = own.discriminator(fake), own.discriminator(real)
        generating.append(
            _mean((on_fake - 1).square())
            + settings.cycle_weight * _mean((back - foreign).abs())
            + settings.identity_weight * _mean((same - real).abs())
        )
        discriminating.append((_mean((on_real - 1).square()) + _mean(on_fake.square())) / 2)
    return generating[0] + generating[1], discriminating[0] + discriminating[1]


def _in_windows(rates: Preprocessor, days: Sequence[Part]) -> Array:
    return np.concatenate([rates(day)[day.in_window] for day in days])


def _mean(values: Tensor) -> Tensor:
    return values.mean(dim=(1, 2))
