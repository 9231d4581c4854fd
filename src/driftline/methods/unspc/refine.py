"""Cyclic adaptation and generalisation on the new day: Eq. 15 to 20."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.rpd.pretrain import source_loss
from driftline.methods.unspc import RefineSettings
from driftline.methods.unspc.selection import Reliable, pseudo_label, reliable_count, select
from driftline.part import Part
from driftline.training import resuming
from driftline.training.context import Context
from driftline.training.finetuning import both_days
from driftline.training.losses import mean_squared_error, mmd, squared_error
from driftline.training.mlp import Mlp
from driftline.training.optimiser import TeacherStudent
from driftline.training.stack import Case, Stack, Stackable
from driftline.training.streams import ChannelMasks, Streams, take


class Batch(NamedTuple):
    """Equally many samples from S, R and T, as (member, sample, width)."""

    source: Tensor
    source_labels: Tensor
    reliable: Tensor
    pseudo_labels: Tensor
    weights: Tensor  # (member, sample)
    target: Tensor


def _prepare(
    model: Bundle, day: Part, settings: RefineSettings, context: Context
) -> Case[RefineSettings]:
    rescaled, samples = both_days(model, day, context)
    batch, steps = settings.batch, max(len(samples["target"]) // settings.batch, 1)
    return Case(model=rescaled, settings=settings, samples=samples, batch=batch, steps=steps)


def _train(stack: Stack[RefineSettings]) -> list[Bundle]:
    settings, streams = stack.settings, stack.streams
    source, source_labels, target = stack.samples.values()
    mask = ChannelMasks(streams, target.width, settings.masked_share)
    # Eq. 1 counts from zero again: after thousands of steps a running mean no longer moves.
    pair = TeacherStudent(stack.network(), settings, warm_up=0, pace=stack.pace)
    counts = [
        stack.sizes([reliable_count(len(c.samples["target"]), t, c.settings) for c in stack.cases])
        for t in range(settings.cycles)
    ]

    def draw(reliable: Reliable) -> Batch:
        sizes = source.sizes, reliable.size, target.sizes
        s, r, t = (streams.integers(size, stack.batch) for size in sizes)
        return Batch(
            source[s],
            source_labels[s],
            target[reliable.indices.gather(1, r)],
            take(reliable.labels, r),
            reliable.weights.gather(1, r),
            target[t],
        )

    def adapting(batch: Batch) -> Tensor:
        return adaptation_loss(pair, batch, settings, streams)

    def generalising(batch: Batch) -> Tensor:
        return generalisation_loss(pair, batch, mask, settings, streams)

    phases: dict[str, list[Callable[[Batch], Tensor]]] = {
        "alternate": [adapting, generalising],
        "adaptation": [adapting],
        "generalisation": [generalising],
        "joint": [lambda batch: adapting(batch) + generalising(batch)],
    }
    for cycle in resuming.epochs(settings.cycles, stack.context, streams, pair.state):
        labels, uncertainty = pseudo_label(pair, target, mask, settings.passes, streams)
        reliable = select(labels, uncertainty, counts[cycle], settings.rank_decay)
        for loss in phases[settings.phases]:
            for _ in stack.pace.epoch():
                pair.step(loss(draw(reliable)))
    return stack.models(pair.teacher)


adapt = Stackable(_prepare, _train, "adapt")


def adaptation_loss(
    pair: TeacherStudent, batch: Batch, settings: RefineSettings, noise: Streams | None
) -> Tensor:
    """Eq. 17."""
    shared, source_features, target_features = _shared_terms(pair.student, batch, settings, noise)
    return shared + settings.eta * mmd(source_features, target_features)  # Eq. 15


def generalisation_loss(
    pair: TeacherStudent,
    batch: Batch,
    mask: Callable[[Tensor], Tensor],
    settings: RefineSettings,
    noise: Streams | None,
) -> Tensor:
    """Eq. 20."""
    masked = batch._replace(reliable=mask(batch.reliable), target=mask(batch.target))
    shared, _, target_features = _shared_terms(pair.student, masked, settings, noise)
    from_masked, from_teacher = pair.student.head(target_features), pair.teacher(batch.target)
    return shared + settings.phi * mean_squared_error(from_masked, from_teacher)  # Eq. 18


def _shared_terms(
    student: Mlp, batch: Batch, settings: RefineSettings, noise: Streams | None
) -> tuple[Tensor, Tensor, Tensor]:
    """The α and β terms, and the features of the source and target samples, from one pass.

    The β term is Eq. 16 on a clean batch and Eq. 19 on a masked one.
    """
    inputs = torch.cat([batch.source, batch.reliable, batch.target], dim=1)
    source, reliable, target = student.features(inputs, noise).chunk(3, dim=1)
    on_source = source_loss(source, student.head(source), batch.source_labels)
    errors = squared_error(student.head(reliable), batch.pseudo_labels)
    on_reliable = (batch.weights * errors).mean(dim=1)
    return settings.alpha * on_source + settings.beta * on_reliable, source, target
