"""Making each class's signal from each excerpt of rest (Eq. 5), and fine-tuning on them (Eq. 6)."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones.base import EegNetwork, Trials
from driftline.methods.backbones.model import reseed
from driftline.methods.backbones.train import one_epoch
from driftline.methods.interface import Context, Part
from driftline.methods.restl import Calibration
from driftline.methods.restl.losses import task_terms
from driftline.methods.restl.model import Disentangled, RestlModel
from driftline.training import Adam, resumable
from driftline.training.loop import flushed_denormals

# The subject distance d becomes √(d² + this²). At its kink Adam would rattle, which enlarges
# rounding errors a thousandfold and leaves the person's features further from where they were.
ROUNDED = 0.3


def adapt(model: RestlModel, rest: Part, settings: Calibration, context: Context) -> RestlModel:
    networks: Any = model.network(context)
    signal, seeded = model.rests(rest, context.device), [*zip(networks, context.seeds, strict=True)]
    made = [synthesised(network, seed, signal, settings) for network, seed in seeded]
    optimisers = [Adam(_task_weights(each), settings.adapt_rate) for each in networks]
    for layer in networks.train().modules():
        if isinstance(layer, nn.BatchNorm1d):
            layer.train(settings.adapt_moments)
    for epoch in resumable(settings.adapt_epochs, context, networks, *optimisers):
        for (network, seed), trials, optimiser in zip(seeded, made, optimisers, strict=True):
            reseed(seed, f"epoch {epoch}")
            cross_entropy = partial(EegNetwork.loss, network)
            one_epoch(cross_entropy, trials, optimiser, settings.adapt_batch)
    return model.with_weights(networks)


@flushed_denormals()
def synthesised(network: Disentangled, seed: int, rest: Tensor, settings: Calibration) -> Trials:
    """Each excerpt's signals in turn, by class.

    The network is frozen and Adam scales each value alone, so problems in a chunk do not interact.
    """
    reseed(seed, "synthesis")
    count = len(network.prototypes)
    classes = torch.arange(count, device=rest.device).repeat(len(rest))
    rest = rest.repeat_interleave(count, dim=0)
    starts = rest.clone() if settings.start_from == "rest" else torch.rand_like(rest)
    for layer in network.modules():
        if isinstance(layer, nn.LSTM):  # cuDNN gives gradients in training mode only.
            layer.train()
    chunks = (each.split(settings.chunk) for each in (starts, rest, classes))
    for start, own_rest, own_classes in zip(*chunks, strict=True):
        subject, signal = network.outputs(own_rest).subject, start.detach()
        optimiser = Adam([signal], settings.synthesis_rate)  # It changes `starts` in place.
        for _ in range(settings.synthesis_steps):
            optimiser.minimise(
                objective(network, signal, own_classes, subject, settings.keep_weight)
            )
    return Trials(starts, classes, torch.zeros_like(classes))


def objective(
    network: Disentangled, signal: Tensor, classes: Tensor, subject: Tensor, keep_weight: float
) -> Tensor:
    """For each signal, given the subject features that it should keep."""
    found = network.outputs(signal)
    own, hinges = task_terms(found.task, network.prototypes, classes)
    strayed = ((found.subject - subject).square().sum(dim=1) + ROUNDED**2).sqrt()
    error = functional.cross_entropy(found.logits, classes, reduction="none")
    return error + own + hinges + keep_weight * strayed


def _task_weights(network: Disentangled) -> list[Tensor]:
    """Cross-entropy reaches no others."""
    return [each for name, each in network.named_parameters() if not name.startswith("subject.")]
