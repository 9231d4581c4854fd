"""Fine-tuning on a new day's labelled trials: of every weight, or of a selection (Eq. 12 to 15)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from driftline.errors import DeclinedError
from driftline.methods.interface import Array, Context, Part
from driftline.methods.multitask import TransferSettings, selection
from driftline.methods.multitask.losses import task_losses
from driftline.methods.multitask.model import MultiTaskModel
from driftline.methods.multitask.network import drop_units
from driftline.methods.multitask.trials import LabelledTrials
from driftline.preprocessing import Preprocessor
from driftline.preprocessing.channels import columns_of, take_columns
from driftline.training import Adam, resumable, warm_up_cosine


def adapt(
    model: MultiTaskModel, day: Part, settings: TransferSettings, context: Context
) -> MultiTaskModel:
    """Batch norm keeps the source's moments: a few trials cannot estimate them."""
    inputs = Preprocessor(smoothing=model.settings.smoothing).fit([day])
    weights = model.weights | {"spatial": first_filter(model, day, inputs.channels)}
    model = replace(model, populations=(inputs,), weights=weights)
    trials = LabelledTrials(model, [day], context.device)
    network = model.load(rng := model.generators(context, "adapt"))
    rate = settings.selected_rate if settings.selective else settings.adapt_rate
    on_others = MaskedAdam(selection.masks(network, settings), rate, settings.adapt_decay)
    on_filter = Adam([network.spatial], settings.filter_rate, settings.filter_decay)
    state = network, on_filter, on_others, rng
    for _ in resumable(settings.adapt_steps, context, *state, schedule=warm_up_cosine):
        batch = trials.draw(rng, settings.adapt_trials)
        features = network(drop_units(batch.x, settings.adapt_dropout, rng), *batch[1:3])
        losses = task_losses(network, features, batch, model.labels.are_classes)
        total = (network.task_weights * losses).sum()
        gradients = torch.autograd.grad(total, [network.spatial, *on_others.parameters])
        on_filter.step(gradients[:1])
        on_others.step(gradients[1:])
    return model.with_weights(network)


class MaskedAdam(Adam):
    """Weight decay joins the gradient before the mask, so a masked weight's moments stay zero."""

    def __init__(self, masks: dict[Tensor, Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(masks, lr)
        self._masks, self._decay = masks, weight_decay

    def step(self, gradients: Sequence[Tensor]) -> None:  # type: ignore[override]
        terms = zip(gradients, self._masks.items(), strict=True)
        super().step([(g + self._decay * weight.detach()) * mask for g, (weight, mask) in terms])


def first_filter(model: MultiTaskModel, day: Part, channels: Sequence[str]) -> Array:
    """(seed, 1, unit, map). A channel that the source had keeps its weights; others are 0."""
    known = model.weights["spatial"]
    first = np.zeros((len(known), 1, len(channels), known.shape[3]), np.float32)
    with suppress(DeclinedError):  # It shares no channel with the source.
        source, index = model.population_of(day)
        first[:, 0] = take_columns(known[:, index].mT, columns_of(channels, source.channels)).mT
    return first
