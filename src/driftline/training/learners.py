"""Training torch modules that classify pieces of a waveform, with one module for each seed.

Their convolutions gain nothing from stacking, and torch's own layers keep them short.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.bundle import Array, Bundle
from driftline.part import Part
from driftline.training import waveforms
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.settings import WaveformTraining
from driftline.training.streams import Streams

PREFIX = "weights/"
PIECES_AT_ONCE = 128


class Waveforms(NamedTuple):
    signal: Tensor  # (piece, channel, sample)
    classes: Tensor
    people: Tensor  # each one's place among the sources

    def only(self, rows: Tensor | slice) -> "Waveforms":
        return Waveforms(*(each[rows] for each in self))


class Learner(nn.Module):
    """Its `forward` takes signals to logits."""

    def loss(self, batch: Waveforms) -> Tensor:
        return functional.cross_entropy(self.source_logits(batch), batch.classes)

    def source_logits(self, batch: Waveforms) -> Tensor:
        return self(batch.signal)

    def after_epoch(self) -> None:
        """Called in evaluation mode, before validating."""


Kind = TypeVar("Kind", bound=Learner)


class Members(Generic[Kind]):
    """A learner for each of the context's seeds."""

    def __init__(self, build: Callable[[], Kind], context: Context) -> None:
        self.context, self.each = context, list[Kind]()
        for seed in context.seeds:
            reseed(seed, "weights")
            with torch.device("cpu"):  # A seed then starts alike on any device.
                learner = build()
            self.each.append(learner.to(context.device).eval())

    def loaded(self, model: Bundle) -> "Members[Kind]":
        for index, learner in enumerate(self.each):
            names = learner.state_dict()
            learner.load_state_dict(
                {n: self.tensor(model.arrays[PREFIX + n][index]) for n in names}
            )
        return self

    def to_bundle(self) -> Bundle:
        states = [learner.state_dict() for learner in self.each]
        return Bundle(
            {PREFIX + n: torch.stack([own[n] for own in states]).cpu().numpy() for n in states[0]}
        )

    def tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self.context.device)

    def chances(self, model: Bundle, part: Part) -> Array:
        """(seed, trial, class)."""
        signal = self.tensor(waveforms.standardised(waveforms.trials(model, part)))
        logits = torch.stack([in_chunks(learner, signal) for learner in self.each])
        return logits.softmax(dim=2).cpu().numpy()

    def passes(
        self,
        epochs: int,
        optimisers: Sequence[Adam],
        anneal: bool,
        other_state: Sequence[Tensor] = (),
    ) -> Iterator[tuple[int, Kind]]:
        """Each member in training mode, for each epoch of a resumable loop."""
        buffers = [each for learner in self.each for each in learner.buffers()]
        state = [*buffers, *other_state, *(t for each in optimisers[1:] for t in each.state)]
        none = Streams((), self.context.device, "")
        for epoch in annealed_steps(epochs, optimisers[0], self.context, none, anneal, state):
            for index, seed in enumerate(self.context.seeds):
                reseed(seed, f"epoch {epoch}")
                optimisers[index].rate = optimisers[0].rate
                yield index, self.each[index].train()
                self.each[index].eval()


def reseed(seed: int, purpose: str) -> None:
    """Torch's layers draw from its global generator."""
    torch.manual_seed(zlib.crc32(f"{seed} {purpose}".encode()))


@torch.no_grad()
def in_chunks(function: Callable[[Tensor], Tensor], signal: Tensor) -> Tensor:
    return torch.cat([function(some) for some in signal.split(PIECES_AT_ONCE)])


def one_epoch(
    loss: Callable[[Waveforms], Tensor], pieces: Waveforms, optimiser: Adam, batch: int
) -> None:
    """In batches of even size, so that none is too small to normalise."""
    order = torch.randperm(len(pieces.signal), device=pieces.signal.device)
    for rows in order.tensor_split(max(round(len(order) / batch), 1)):
        optimiser.step(loss(pieces.only(rows)))


@flushed_denormals()
def trained(
    model: Bundle, members: Members[Kind], source: Sequence[Part], settings: WaveformTraining
) -> Bundle:
    """Each seed keeps the weights of its epoch with the least cross-entropy in validation."""
    training, validation = (
        Waveforms(*map(members.tensor, each)) for each in _dealt(model, source, settings)
    )
    optimisers = [Adam([*each.parameters()], settings.learning_rate) for each in members.each]
    states = [[*each.state_dict().values()] for each in members.each]
    best = [[each.clone() for each in state] for state in states]
    least = training.signal.new_full((len(states),), torch.inf)
    kept = [least, *(each for own in best for each in own)]
    for index, learner in members.passes(settings.epochs, optimisers, settings.anneal, kept):
        one_epoch(learner.loss, training, optimisers[index], settings.batch)
        with torch.no_grad():
            learner.eval().after_epoch()
            loss = _validation_loss(learner, validation)
            for old, new in zip(best[index], states[index], strict=True):
                old.copy_(torch.where(loss <= least[index], new, old))
            least[index] = torch.fmin(loss, least[index])
    for state, own, loss in zip(states, best, least, strict=True):
        for new, old in zip(state, own, strict=True):
            new.copy_(torch.where(loss.isfinite(), old, new))  # One that diverged must show it.
    return model | members.to_bundle()


def _validation_loss(learner: Learner, pieces: Waveforms) -> Tensor:
    total = pieces.signal.new_zeros(())
    for first in range(0, len(pieces.signal), PIECES_AT_ONCE):
        some = pieces.only(slice(first, first + PIECES_AT_ONCE))
        total += functional.cross_entropy(
            learner.source_logits(some), some.classes, reduction="sum"
        )
    return total


def _dealt(
    model: Bundle, source: Sequence[Part], settings: WaveformTraining
) -> Iterator[list[Array]]:
    """The trials that train, and then each person's last, which validate."""
    sides: tuple[list[list[Array]], ...] = [], []
    for person, day in enumerate(source):
        assert day.classes is not None
        signal = waveforms.standardised(waveforms.trials(model, day))
        known = np.flatnonzero(day.classes >= 0)
        cut = len(known) - int(settings.validation_share * len(known))
        for side, rows in zip(sides, np.split(known, [cut]), strict=True):
            side.append([signal[rows], day.classes[rows], np.full(len(rows), person)])
    for side in sides:
        yield [np.concatenate(each) for each in zip(*side, strict=True)]
