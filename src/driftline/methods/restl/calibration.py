"""Making each class's signal from each piece of rest (Eq. 5), and fine-tuning on them (Eq. 6)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.bundle import Bundle
from driftline.methods.restl import Calibration
from driftline.methods.restl.losses import task_terms
from driftline.methods.restl.network import Disentangled, members_of, rest_pieces
from driftline.part import Part
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.learners import Waveforms, one_epoch, reseed
from driftline.training.optimiser import Adam

# The subject distance d becomes √(d² + this²). At its kink Adam would rattle, which enlarges
# rounding errors a thousandfold and leaves the person's features further from where they were.
ROUNDED = 0.3


@flushed_denormals()
def adapt(model: Bundle, rest: Part, settings: Calibration, context: Context) -> Bundle:
    members = members_of(model, context)
    pieces = members.tensor(rest_pieces(model, rest))
    made = [
        synthesised(*each, pieces, settings)
        for each in zip(members.each, context.seeds, strict=True)
    ]
    optimisers = [Adam(_task_weights(each), settings.adapt_rate) for each in members.each]
    for index, learner in members.passes(settings.adapt_epochs, optimisers, anneal=False):
        for layer in learner.modules():
            if isinstance(layer, nn.BatchNorm1d):
                layer.train(settings.adapt_moments)
        one_epoch(learner.loss, made[index], optimisers[index], settings.adapt_batch)
    return model | members.to_bundle()


def synthesised(network: Disentangled, seed: int, rest: Tensor, settings: Calibration) -> Waveforms:
    """Each piece's signals in turn, by class.

    The network is frozen and Adam scales each value alone, so problems in a chunk do not interact.
    """
    reseed(seed, "synthesis")
    count = len(network.prototypes)
    classes = torch.arange(count, device=rest.device).repeat(len(rest))
    rest = rest.repeat_interleave(count, dim=0)
    starts = rest.clone() if settings.start_from == "rest" else torch.rand_like(rest)
    network.requires_grad_(False)
    for chunk in zip(
        *(each.split(settings.chunk) for each in (starts, rest, classes)), strict=True
    ):
        _solve(network, settings, *chunk)
    return Waveforms(starts, classes, torch.zeros_like(classes))


def objective(
    network: Disentangled, signal: Tensor, classes: Tensor, subject: Tensor, keep_weight: float
) -> Tensor:
    """For each signal, given the subject features that it should keep."""
    found = network.outputs(signal)
    own, hinges = task_terms(found.task, network.prototypes, classes)
    strayed = ((found.subject - subject).square().sum(dim=1) + ROUNDED**2).sqrt()
    error = functional.cross_entropy(found.logits, classes, reduction="none")
    return error + own + hinges + keep_weight * strayed


def _solve(
    network: Disentangled, settings: Calibration, start: Tensor, rest: Tensor, classes: Tensor
) -> None:
    """In place of `start`."""
    subject, signal = network.outputs(rest).subject, start.detach()
    optimiser = Adam([signal], settings.synthesis_rate)
    for _ in range(settings.synthesis_steps):
        optimiser.step(objective(network, signal, classes, subject, settings.keep_weight))


def _task_weights(network: Disentangled) -> list[Tensor]:
    """Cross-entropy reaches no others."""
    return [each for name, each in network.named_parameters() if not name.startswith("subject.")]
