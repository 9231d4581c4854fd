"""Fine-tuning on a new day's labelled trials: of every weight, or of a selection (Eq. 12 to 15)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.multitask import TransferSettings, selection
from driftline.methods.multitask.losses import task_losses
from driftline.methods.multitask.network import Network, without_some_units
from driftline.methods.multitask.trials import (
    Trials,
    front_ends,
    population_of,
    with_populations,
)
from driftline.part import Part
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import PREFIX, Layers
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: TransferSettings, context: Context) -> Bundle:
    """Batch norm keeps the source's moments: a few trials cannot estimate them."""
    adapted, network = with_populations(model, [[day]]), Network.of(model, context.device)
    layers, streams = network.layers, Streams(context.seeds, context.device, "adapt")
    first = first_filter(model, day, front_ends(adapted)[0].info["channels"])
    layers["filter"] = torch.tensor(first, device=context.device)
    trials = Trials.of(adapted, [day], first.shape[2], context.device)
    masks = selection.masks(network, len(model.info["tasks"]), settings)
    rate = settings.selected_rate if settings.selective else settings.adapt_rate
    optimiser = MaskedAdam(layers, masks, rate, settings.adapt_decay)
    on_filter = Adam([layers["filter"]], settings.filter_rate, settings.filter_decay)
    for _ in annealed_steps(
        settings.adapt_steps, on_filter, context, streams, True, optimiser.state
    ):
        batch = trials.draw(streams, settings.adapt_trials)
        x = without_some_units(batch.x, settings.adapt_dropout, streams)
        features = network.features(x, batch.inside, batch.filters)
        losses = task_losses(layers, features, batch, model.info["are_classes"])
        total = (layers["task_weights"] * losses).sum()
        of_filter, *others = torch.autograd.grad(total, [layers["filter"], *optimiser.parameters])
        optimiser.rate = rate * on_filter.rate / settings.filter_rate
        on_filter.descend([of_filter])
        optimiser.descend(others)
    return adapted | layers.to_bundle()


class MaskedAdam(Adam):
    """Weight decay joins the gradient before the mask, so a masked weight's moments stay zero."""

    def __init__(self, layers: Layers, masks: dict[str, Tensor], rate: float, decay: float) -> None:
        super().__init__([layers[name] for name in masks], rate)
        self._masks, self._masked_decay = list(masks.values()), decay

    @torch.no_grad()
    def descend(self, gradients: Sequence[Tensor]) -> None:
        terms = zip(gradients, self.parameters, self._masks, strict=True)
        super().descend([(g + self._masked_decay * weight) * mask for g, weight, mask in terms])


def first_filter(model: Bundle, day: Part, channels: Sequence[str]) -> Array:
    """(member, 1, unit, map). A channel that the source had keeps its weights; others are 0."""
    known, index = model.arrays[f"{PREFIX}filter"], population_of(model, day)
    first = np.zeros((len(known), 1, len(channels), known.shape[3]), np.float32)
    if index is not None:
        rows = {name: row for row, name in enumerate(front_ends(model)[index].info["channels"])}
        own = [row for row, name in enumerate(channels) if name in rows]
        theirs = [rows[channels[row]] for row in own]
        first[:, 0, own] = known[:, 0 if model.info["shared_filter"] else index][:, theirs]
    return first
