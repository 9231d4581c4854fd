"""The new day's generator, trained against a copy of the autoencoder as the discriminator."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from driftline.methods.adan import AlignerSettings
from driftline.methods.adan.model import AdanModel, identity_generator
from driftline.methods.interface import Context, Part
from driftline.training import Adam, Case, Stack, Stackable, resumable


def _prepare(
    model: AdanModel, day: Part, settings: AlignerSettings, context: Context
) -> Case[AdanModel, AlignerSettings]:
    source = np.concatenate([model.inputs(each)[each.in_window] for each in context.source])
    count = len(target := model.inputs(day)[day.in_window])
    samples = {"source": source, "target": target}
    return Case(model, settings, samples, min(settings.adapt_batch, count), count)


def _train(stack: Stack[AdanModel, AlignerSettings]) -> list[AdanModel]:
    settings, rng, (source, target) = stack.settings, stack.rng, stack.samples.values()
    network = stack.model.load(rng)
    network.generator = generator = identity_generator(source.width, rng)
    discriminator = deepcopy(network.autoencoder)
    # The generator's loss is the part of the discriminator's that it can reach, negated.
    aligning = Adam(
        generator.parameters(), settings.generator_rate, maximize=True, epoch=stack.epoch
    )
    judging = Adam(discriminator.parameters(), settings.discriminator_rate, epoch=stack.epoch)
    state = generator, discriminator, aligning, judging, rng
    for _ in resumable(settings.adapt_epochs, stack.context, *state):
        # Batches are tiny, so an epoch's are drawn at once.
        rows = rng.batches(target.lengths, stack.batch).transpose(0, 1)
        steps, size = rows.shape[1:]
        old = source[rng.integers(source.lengths, steps, size)]
        noise = settings.input_noise * rng.normal(steps, 2 * size, source.width)
        batches = list(zip(old.unbind(1), target[rows].unbind(1), noise.unbind(1), strict=True))
        for step in stack.epoch:
            loss = discriminator_loss(generator, discriminator, *batches[step])
            gradients = torch.autograd.grad(loss.sum(), aligning.parameters + judging.parameters)
            aligning.step(gradients[: len(aligning.parameters)])
            judging.step(gradients[len(aligning.parameters) :])
    return [replace(model, is_aligned=True) for model in stack.unstack(network)]


adapt = Stackable(_prepare, _train, "adapt")


def discriminator_loss(
    generator: nn.Module, discriminator: nn.Module, x: Tensor, y: Tensor, noise: Tensor
) -> Tensor:
    """μ(x) − μ(G(y)), where μ is the mean absolute error of reconstruction."""
    both = torch.cat([x, generator(y)], dim=1)
    residuals = (discriminator(both + noise) - both).abs().unflatten(1, (2, -1)).mean(dim=(2, 3))
    return residuals[:, 0] - residuals[:, 1]
