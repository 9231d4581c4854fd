"""Cyclic adaptation and generalisation, Eq. 15 to 20, of any network with `features` and `head`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn

from driftline.methods.interface import Context
from driftline.methods.rpd.train import source_loss
from driftline.methods.unspc import RefineSettings
from driftline.methods.unspc.selection import Reliable, pseudo_label, select
from driftline.nn import Generators
from driftline.nn.lengths import Lengths, RaggedEpoch
from driftline.training import Adam, resumable
from driftline.training.losses import mean_squared_error, mmd, squared_error
from driftline.training.mean_teacher import MeanTeacher


class Batch(NamedTuple):
    """Equally many samples from the source S, the reliable set R and the new day T."""

    source: Tensor
    source_labels: Sequence[Tensor]
    target: Sequence[Tensor]  # those of R and then of T; or one tensor, if it serves as both
    pseudo_labels: Tensor
    weights: Tensor


class Domains(Protocol):
    """The source and the new day, as samples of the kind that the network reads."""

    rng: Generators
    epoch: RaggedEpoch
    lengths: Lengths  # of the samples that a cycle labels
    counts: Sequence[Lengths]  # of R, in each cycle

    def to_label(self) -> Iterable[Tensor]:
        """This cycle's inputs of the new day, in chunks."""

    def batches(self, labels: Tensor, reliable: Reliable) -> Iterator[Batch]:
        """One epoch, given all pseudo-labels and the selection from them."""

    def mask(self, x: Tensor) -> Tensor:
        """With some channels zeroed."""

    def source_loss(self, features: Tensor, outputs: Tensor, labels: Sequence[Tensor]) -> Tensor:
        """Eq. 2 plus Eq. 4."""
        return source_loss(features, outputs, *labels)

    def compared(self, features: Tensor) -> Tensor:
        """Those (seed, sample, width) that enter a loss over all pairs."""
        return features


def refine(
    network: nn.Module, domains: Domains, settings: RefineSettings, context: Context
) -> nn.Module:
    """Trains the network as the student, and returns its teacher."""
    # Eq. 1 counts from zero again: after thousands of steps a running mean no longer moves.
    pair = MeanTeacher(network, warm_up=0, epoch=domains.epoch)
    optimiser = Adam(
        network.parameters(), settings.learning_rate, settings.weight_decay, epoch=domains.epoch
    )
    for cycle in resumable(settings.cycles, context, pair, optimiser, domains.rng):
        labels, uncertainty = pseudo_label(
            pair, domains.to_label(), domains.lengths, domains.mask, settings.passes
        )
        reliable = select(labels, uncertainty, domains.counts[cycle], settings.rank_decay)
        for losses in PHASES[settings.phases]:
            for batch in domains.batches(labels, reliable):
                first, *others = (loss(pair, batch, domains, settings) for loss in losses)
                optimiser.minimise(sum(others, first))
                pair.update()
    return pair.teacher


def adaptation_loss(
    pair: MeanTeacher, batch: Batch, domains: Domains, settings: RefineSettings
) -> Tensor:
    """Eq. 17, with the MMD of Eq. 15."""
    shared, source, target = _shared_terms(pair, batch, domains, settings)
    return shared + settings.eta * mmd(domains.compared(source), domains.compared(target))


def generalisation_loss(
    pair: MeanTeacher, batch: Batch, domains: Domains, settings: RefineSettings
) -> Tensor:
    """Eq. 20."""
    masked = batch._replace(target=[*map(domains.mask, batch.target)])
    shared, _, target = _shared_terms(pair, masked, domains, settings)
    if not (isinstance(settings.phi, Tensor) or settings.phi):
        return shared
    from_masked, from_teacher = pair.student.head(target), pair.teacher(batch.target[-1])
    return shared + settings.phi * mean_squared_error(from_masked, from_teacher)  # Eq. 18


# For each epoch of a cycle, the losses that it adds up.
PHASES = {
    "alternate": [[adaptation_loss], [generalisation_loss]],
    "adaptation": [[adaptation_loss]],
    "generalisation": [[generalisation_loss]],
    "joint": [[adaptation_loss, generalisation_loss]],
}


def _shared_terms(
    pair: MeanTeacher, batch: Batch, domains: Domains, settings: RefineSettings
) -> tuple[Tensor, Tensor, Tensor]:
    """The α and β terms, and the features of the samples of S and T, from one pass.

    The β term is Eq. 16 on a clean batch and Eq. 19 on a masked one.
    """
    student, inputs = pair.student, [batch.source, *batch.target]
    source, *target = student.features(torch.cat(inputs, dim=1)).chunk(len(inputs), dim=1)
    on_source = domains.source_loss(source, student.head(source), batch.source_labels)
    errors = squared_error(student.head(target[0]), batch.pseudo_labels)
    on_reliable = (batch.weights * errors).flatten(1).mean(dim=1)
    return settings.alpha * on_source + settings.beta * on_reliable, source, target[-1]
