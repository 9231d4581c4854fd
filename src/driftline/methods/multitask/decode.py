"""The trained network on a part's trials."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.multitask.network import Network
from driftline.methods.multitask.trials import inputs_of
from driftline.part import Part
from driftline.training import frontend, tasks
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.pieces import Pieces, time_mean

Head = Callable[[Layers, Tensor, Tensor], Tensor]  # of the features, and what is not padding


def predict(model: Bundle, part: Part, context: Context) -> Array:
    task = tasks.asked(model, context)
    pieces, outputs = read(model, part, context, lambda layers, x, _: layers.mlp(f"head{task}", x))
    return frontend.in_target_unit(tasks.task(model, task), pieces.in_time(outputs))


def classify(model: Bundle, part: Part, context: Context) -> Array:
    def chances(layers: Layers, features: Tensor, inside: Tensor) -> Tensor:
        head = f"head{tasks.asked(model, context)}"
        return layers.mlp(head, time_mean(features, inside)).softmax(dim=2)

    pieces, outputs = read(model, part, context, chances)
    return pieces.by_window(outputs)


@torch.no_grad()
def read(model: Bundle, part: Part, context: Context, head: Head) -> tuple[Pieces, Array]:
    network, pieces = Network.of(model, context.device), Pieces.of(part, model.info["longest"])
    (inputs, filter_index), outputs = inputs_of(model, part), []
    members, units = network.layers.members, network.layers["filter"].shape[2]
    for some in pieces.in_batches():
        x, inside = some.for_members(inputs, members, context.device, width=units)
        filters = torch.full(x.shape[:2], filter_index, device=context.device)
        features = network.features(x, inside, filters)
        outputs.append(head(network.layers, features, inside).cpu().numpy())
    return pieces, np.concatenate(outputs, axis=1)
