"""The minimax of Shen et al. Tensors have the shape (seed, sample, width)."""

import torch
from torch import Tensor

from driftline.methods.static.finetuning import batches, features_of, prepare, set_up
from driftline.methods.static.model import MlpModel
from driftline.methods.wdgrl import WdgrlSettings
from driftline.nn import MLP
from driftline.training import Adam, Stack, Stackable, resumable
from driftline.training.losses import TINY, mean_squared_error


def _train(stack: Stack[MlpModel, WdgrlSettings]) -> list[MlpModel]:
    (network, optimiser), settings, rng = set_up(stack), stack.settings, stack.rng
    critic = MLP([network.head.inputs, settings.critic_width, 1], rng)
    # The head's bias cancels in the distance, so it has no gradient.
    weights = [*critic.hidden.parameters(), critic.head.weight]
    on_critic = Adam(weights, settings.critic_rate, epoch=stack.epoch)
    state = network, optimiser, critic, on_critic, rng
    for _ in resumable(settings.adapt_epochs, stack.context, *state):
        for batch in batches(stack):
            source, target = features_of(network, batch.source, batch.target)
            for _ in range(settings.critic_steps):
                fixed = source.detach(), target.detach(), rng.uniform(source.shape[1], 1)
                on_critic.minimise(critic_loss(critic, *fixed, settings.penalty_weight))
            error = mean_squared_error(network.head(source), batch.labels)
            optimiser.minimise(error + settings.distance_weight * distance(critic, source, target))
    return stack.unstack(network)


adapt = Stackable(prepare, _train, "adapt")


def distance(critic: MLP, source: Tensor, target: Tensor) -> Tensor:
    """L_wd: the critic's estimate of the Wasserstein distance."""
    return _mean_difference(critic, critic.features(torch.cat([source, target], dim=1)))


def critic_loss(critic: MLP, source: Tensor, target: Tensor, mix: Tensor, weight: float) -> Tensor:
    """γ·L_grad − L_wd. With one hidden layer, the critic's slope has a closed form."""
    hidden = critic.features(torch.cat([source, target, target.lerp(source, mix)], dim=1))
    slopes = hidden.detach().sign() @ (next(critic.hidden.parameters()).mT * critic.head.weight)
    penalty = ((slopes.square().sum(dim=2) + TINY).sqrt() - 1).square().mean(dim=1)
    return weight * penalty - _mean_difference(critic, hidden[:, : 2 * source.shape[1]])


def _mean_difference(critic: MLP, hidden: Tensor) -> Tensor:
    """The critic's mean on the first half of the samples, less that on the second."""
    source, target = hidden.unflatten(1, (2, -1)).mean(dim=2).unbind(dim=1)
    return ((source - target) * critic.head.weight[..., 0]).sum(dim=1)
