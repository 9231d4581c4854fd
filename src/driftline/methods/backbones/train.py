"""Training each seed's EEG network, and keeping its best epoch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from driftline.methods.backbones import NetworkSettings
from driftline.methods.backbones.base import EegNetwork, Rests, Trials
from driftline.methods.backbones.model import TRIALS_AT_ONCE, EegModel, reseed
from driftline.methods.interface import Context, Part
from driftline.preprocessing import require_classes
from driftline.preprocessing.waveforms import Epocher, unit_rms
from driftline.training import Adam, resumable, warm_up_cosine


def fit(
    source: Sequence[Part],
    settings: NetworkSettings,
    context: Context,
    kind: type[EegModel] = EegModel,
) -> EegModel:
    """Each seed keeps the weights of its epoch with the least cross-entropy in validation."""
    epocher = Epocher.fit(source, settings.rate_hz)
    model = kind(epocher=epocher, settings=settings, people=len(source))
    training, validation = _split(model, source, context.device)
    networks: Any = model.build(model.generators(context, "fit"))
    optimisers = [Adam(each.parameters(), settings.learning_rate) for each in networks]
    if source[0].rest:
        rests = Rests([model.rests(day.rest, context.device) for day in source])
        for network in networks:
            network.rests = rests
    latest = [[*network.state_dict().values()] for network in networks]
    best = [[each.clone() for each in own] for own in latest]
    least = training.signal.new_full((len(networks),), torch.inf)
    state = networks, *optimisers, least, *(each for own in best for each in own)
    schedule = warm_up_cosine if settings.anneal else None
    for epoch in resumable(settings.epochs, context, *state, schedule=schedule):
        for index, (seed, network) in enumerate(zip(context.seeds, networks, strict=True)):
            reseed(seed, f"epoch {epoch}")
            one_epoch(network.train().loss, training, optimisers[index], settings.batch)
            with torch.no_grad():
                network.eval().after_epoch()
                loss = _validation_loss(network, validation)
                _copy_if(loss <= least[index], latest[index], best[index])
                least[index] = torch.fmin(loss, least[index])
    for loss, kept, last in zip(least, best, latest, strict=True):
        _copy_if(loss.isfinite(), kept, last)  # One that diverged must show it.
    return model.with_weights(networks)


def one_epoch(
    loss: Callable[[Trials], Tensor], trials: Trials, optimiser: Adam, batch: int
) -> None:
    """In batches of even size, so that none is too small to normalise."""
    order = torch.randperm(len(trials.signal), device=trials.signal.device)
    for rows in order.tensor_split(max(round(len(order) / batch), 1)):
        optimiser.minimise(loss(trials.only(rows)))


def _copy_if(condition: Tensor, new: Iterable[Tensor], old: Iterable[Tensor]) -> None:
    """On the device, so that the CPU does not wait for the condition."""
    for value, tensor in zip(new, old, strict=True):
        tensor.copy_(torch.where(condition, value, tensor))


def _validation_loss(network: EegNetwork, trials: Trials) -> Tensor:
    total = trials.signal.new_zeros(())
    for first in range(0, len(trials.signal), TRIALS_AT_ONCE):
        some = trials.only(slice(first, first + TRIALS_AT_ONCE))
        logits = network.source_logits(some)
        total += functional.cross_entropy(logits, some.classes, reduction="sum")
    return total


def _split(model: EegModel, source: Sequence[Part], device: str) -> Iterator[Trials]:
    """The trials that train, and then each person's last, which validate."""
    sides: tuple[list[Any], ...] = [], []
    for person, (day, classes) in enumerate(zip(source, require_classes(source), strict=True)):
        signal, known = unit_rms(model.epocher.trials(day)), np.flatnonzero(classes >= 0)
        cut = len(known) - int(model.settings.validation_share * len(known))
        for side, rows in zip(sides, np.split(known, [cut]), strict=True):
            side.append([signal[rows], classes[rows], np.full(len(rows), person)])
    for side in sides:
        arrays = (np.concatenate(each) for each in zip(*side, strict=True))
        yield Trials(*(torch.tensor(each, device=device) for each in arrays))
