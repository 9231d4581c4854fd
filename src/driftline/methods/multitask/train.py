"""Training on the source days, by Eq. 11."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.multitask import NetworkSettings, losses, weighting
from driftline.methods.multitask.model import MultiTaskModel
from driftline.methods.multitask.network import BatchNormElu, MultiTask, drop_units
from driftline.methods.multitask.trials import Batch, LabelledTrials
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler, Preprocessor, populations
from driftline.training import Adam, resumable, warm_up_cosine

BATCHES_FOR_MOMENTS = 16


def fit(source: Sequence[Part], settings: NetworkSettings, context: Context) -> MultiTaskModel:
    model = MultiTaskModel(
        populations=tuple(map(Preprocessor(smoothing=settings.smoothing).fit, populations(source))),
        labels=LabelScaler.fit(source),
        settings=settings,
        source_days=len(source),
        longest=bins_in(settings.longest_ms, source[0].bin_s),
    )
    trials, are_classes = LabelledTrials(model, source, context.device), model.labels.are_classes
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.peak_rate)

    def forward(dropout: float = settings.input_dropout) -> tuple[Batch, Tensor, Tensor]:
        batch = trials.draw(rng, settings.trials)
        features = network(drop_units(batch.x, dropout, rng), batch.mask, batch.filters)
        return batch, features, losses.task_losses(network, features, batch, are_classes)

    weights = _weighting(settings, network, forward()[2].detach(), are_classes)
    state, own = (network, optimiser, rng), weights.state
    for _ in resumable(settings.steps, context, *state, schedule=warm_up_cosine, unscheduled=own):
        batch, features, of_tasks = forward()
        total = weights.total(of_tasks)
        if settings.orthogonality_weight:
            total = total + settings.orthogonality_weight * losses.orthogonality(features)
        if head := network.identity_head:
            total = total + settings.identity_weight * losses.identity_loss(head, features, batch)
        optimiser.minimise(total)

    # Batch norm's moments are those of the final weights, not a running mean over earlier ones.
    seen = {each: list[Tensor]() for each in network.modules() if isinstance(each, BatchNormElu)}
    for _ in range(BATCHES_FOR_MOMENTS):
        with torch.no_grad():
            forward(dropout=0)
        for norm, moments in seen.items():
            moments.append(norm.moments)
    for norm, moments in seen.items():
        norm.moments = torch.stack(moments).mean(dim=0)
    network.task_weights = weights.weights.detach()
    return model.with_weights(network)


def _weighting(
    settings: NetworkSettings, network: MultiTask, first_losses: Tensor, are_classes: Sequence[bool]
) -> weighting.Fixed:
    given = [settings.class_weight if each else settings.regression_weight for each in are_classes]
    weights = torch.tensor(given, device=first_losses.device).repeat(len(first_losses), 1)
    if settings.weighting == "uncertainty":
        return weighting.Uncertainty(weights, are_classes)
    if settings.weighting == "gradnorm":
        return weighting.GradNorm(weights, first_losses, [*network.blocks[-1].parameters()])
    return weighting.Fixed(weights)
