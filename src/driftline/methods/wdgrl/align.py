"""Tensors have the shape (member, sample, width)."""

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.wdgrl import WdgrlSettings
from driftline.training.finetuning import FineTuner, prepare
from driftline.training.losses import TINY, mean_squared_error
from driftline.training.mlp import Mlp
from driftline.training.optimiser import Adam
from driftline.training.stack import Stack, Stackable


def _train(stack: Stack[WdgrlSettings]) -> list[Bundle]:
    tuner, settings = FineTuner(stack), stack.settings
    widths = [tuner.network.weights[-1].shape[1], settings.critic_width, 1]
    critic = Mlp.initial(widths, 0, stack.streams)
    # The last bias cancels in the distance, so it has no gradient.
    judging = Adam(critic.parameters[:-1], settings.critic_rate, pace=stack.pace)
    for batch in tuner.batches(*judging.state):
        source, target = tuner.features(batch.source, batch.target)
        for _ in range(settings.critic_steps):
            mix = stack.streams.uniform(source.shape[1], 1)
            judging.step(
                critic_loss(critic, source.detach(), target.detach(), mix, settings.penalty_weight)
            )
        error = mean_squared_error(tuner.network.head(source), batch.labels)
        tuner.optimiser.step(error + settings.distance_weight * distance(critic, source, target))
    return stack.models(tuner.network)


adapt = Stackable(prepare, _train, "adapt")


def distance(critic: Mlp, source: Tensor, target: Tensor) -> Tensor:
    return _gap(critic, critic.features(torch.cat([source, target], dim=1)))


def critic_loss(critic: Mlp, source: Tensor, target: Tensor, mix: Tensor, weight: float) -> Tensor:
    """With one hidden layer the slope has a closed form, so no second backward pass is needed."""
    hidden = critic.features(torch.cat([source, target, target.lerp(source, mix)], dim=1))
    first, last = critic.weights
    slopes = hidden.detach().sign() @ (first.mT * last)
    penalty = ((slopes.square().sum(dim=2) + TINY).sqrt() - 1).square().mean(dim=1)
    return weight * penalty - _gap(critic, hidden[:, : 2 * source.shape[1]])


def _gap(critic: Mlp, hidden: Tensor) -> Tensor:
    """The critic's mean on the first half of the samples, less that on the second."""
    source, target = hidden.unflatten(1, (2, -1)).mean(dim=2).unbind(dim=1)
    return ((source - target) * critic.weights[-1][..., 0]).sum(dim=1)
