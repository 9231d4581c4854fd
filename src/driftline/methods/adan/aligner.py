"""The new day's generator, trained against a copy of the autoencoder."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.adan import AlignerSettings
from driftline.part import Part
from driftline.training import frontend, rates, resuming
from driftline.training.context import Context
from driftline.training.mlp import Mlp, in_chunks, one_bin
from driftline.training.optimiser import Adam
from driftline.training.ridge import apply_member_filters, filter_stream
from driftline.training.stack import Case, Stack, Stackable


def _prepare(
    model: Bundle, day: Part, settings: AlignerSettings, context: Context
) -> Case[AlignerSettings]:
    samples = rates.both_days(model, context.source, day)
    return Case.passing_over(len(samples["target"]), settings.adapt_batch, model, settings, samples)


def _train(stack: Stack[AlignerSettings]) -> list[Bundle]:
    settings, streams, (source, target) = stack.settings, stack.streams, stack.samples.values()
    encoder, decoder = stack.network("encoder_"), stack.network("decoder_")
    generator = _identity(encoder.weights[0])
    aligning = Adam(generator.parameters, settings.generator_rate, ascends=True, pace=stack.pace)
    judging = Adam(
        encoder.parameters + decoder.parameters, settings.discriminator_rate, pace=stack.pace
    )
    state = aligning.state + judging.state
    for _ in resuming.epochs(settings.adapt_epochs, stack.context, streams, state):
        # Batches are tiny, so an epoch's are drawn at once.
        rows = streams.batches(target.sizes, stack.batch).transpose(0, 1)
        steps, size = rows.shape[1:]
        old = source[streams.integers(source.sizes, steps, size)]
        noise = settings.input_noise * streams.normal(steps, 2 * size, source.width)
        batches = list(zip(old.unbind(1), target[rows].unbind(1), noise.unbind(1), strict=True))
        for step in stack.pace.epoch():
            gap = residual_gap(generator, encoder, decoder, *batches[step])
            # The generator's loss is the part of the gap that it can reach, with its sign turned.
            gradients = torch.autograd.grad(gap.sum(), aligning.parameters + judging.parameters)
            aligning.descend(gradients[: len(aligning.parameters)])
            judging.descend(gradients[len(aligning.parameters) :])
    return stack.models(generator, "generator_")


adapt = Stackable(_prepare, _train, "adapt")


def residual_gap(
    generator: Mlp, encoder: Mlp, decoder: Mlp, x: Tensor, y: Tensor, noise: Tensor
) -> Tensor:
    """μ(x) − μ(G(y)), where μ is the mean absolute error of reconstruction."""
    both = torch.cat([x, generator(y)], dim=1)
    residuals = (decoder(encoder(both + noise)) - both).abs().unflatten(1, (2, -1)).mean(dim=(2, 3))
    return residuals[:, 0] - residuals[:, 1]


def latents(model: Bundle, part: Part, context: Context) -> Array:
    return in_chunks(_encoder(model, context), rates.rates(model, part), context)


def _encoder(model: Bundle, context: Context) -> Callable[[Tensor], Tensor]:
    """The source's own, behind the generator. A source day has no generator."""
    encoder = Mlp.from_bundle(model, context.device, "encoder_")
    if "generator_layers" not in model.info:
        return encoder
    generator = Mlp.from_bundle(model, context.device, "generator_")
    return lambda x: encoder(generator(x))


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> frontend.Step:
    smoothed, encoder = frontend.smoothed_stream(model, channels, bin_s), _encoder(model, context)
    filtered = filter_stream(model)
    return lambda counts: filtered(
        one_bin(encoder, rates.as_rates(model, smoothed(counts)), context)
    )


def predict(model: Bundle, part: Part, context: Context) -> Array:
    return apply_member_filters(model, latents(model, part, context), part)


def _identity(like: Tensor) -> Mlp:
    """For the inputs of the layer `like`. Rates are not negative, so its ELU passes them."""
    members, eye = len(like), torch.eye(like.shape[1], device=like.device)
    weights = [eye.repeat(members, 1, 1) for _ in range(2)]
    return Mlp(weights, [like.new_zeros(members, 1, len(eye)) for _ in weights], 0, elu=True)
