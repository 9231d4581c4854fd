"""Plain supervised training of the network."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.part import Part
from driftline.training import frontend, resuming
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.losses import mean_squared_error
from driftline.training.mlp import Mlp
from driftline.training.optimiser import Adam
from driftline.training.settings import MlpSettings
from driftline.training.streams import Streams, take

Loss = Callable[[Mlp, Tensor, Tensor, Streams], Tensor]


def fit(source: Sequence[Part], settings: MlpSettings, context: Context) -> Bundle:
    return train(
        source, settings, context, lambda f, x, y, noise: mean_squared_error(f(x, noise), y)
    )


@flushed_denormals()
def train(source: Sequence[Part], settings: MlpSettings, context: Context, loss: Loss) -> Bundle:
    model = frontend.fit_frontend(source, settings.smoothing)
    x, y = (torch.tensor(each, device=context.device) for each in frontend.samples(model, source))
    streams = Streams(context.seeds, context.device, "fit")
    network = Mlp.initial([x.shape[1], *settings.hidden, y.shape[1]], settings.dropout, streams)
    optimiser = Adam(network.parameters, settings.learning_rate, settings.weight_decay)
    for _ in resuming.epochs(settings.epochs, context, streams, optimiser.state):
        for batch in streams.batches(len(x), settings.batch):
            optimiser.step(loss(network, take(x, batch), take(y, batch), streams))
    return model | network.to_bundle()
