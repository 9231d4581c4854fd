"""Plain supervised training of the network."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.static.model import MlpModel
from driftline.nn import MLP, Generators, take
from driftline.settings.training import MlpSettings
from driftline.training import Adam, resumable
from driftline.training.losses import mean_squared_error

Loss = Callable[[MLP, Tensor, Tensor, Generators], Tensor]  # of inputs and labels


def fit(
    source: Sequence[Part],
    settings: MlpSettings,
    context: Context,
    loss: Loss = lambda network, x, y, rng: mean_squared_error(network(x), y),
) -> MlpModel:
    model = MlpModel.untrained(source, settings)
    x, y = (torch.tensor(each, device=context.device) for each in model.samples(source))
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.learning_rate, settings.weight_decay)
    for _ in resumable(settings.epochs, context, network, optimiser, rng):
        for rows in rng.batches(len(x), settings.batch):
            optimiser.minimise(loss(network, take(x, rows), take(y, rows), rng))
    return model.with_weights(network)
