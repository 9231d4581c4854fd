"""A backbone with a second branch, for what is the person's own, and its training (Eq. 3 and 4)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.bundle import Array, Bundle
from driftline.methods.backbones import base
from driftline.methods.restl import Disentangling
from driftline.methods.restl.losses import class_means, subject_loss, task_loss
from driftline.part import Part
from driftline.training import waveforms
from driftline.training.context import Context
from driftline.training.learners import Learner, Members, Waveforms, trained

SUBJECT_WIDTH = 64


class Outputs(NamedTuple):
    logits: Tensor
    task: Tensor  # f: the task branch's mean over time
    subject: Tensor  # g


class Disentangled(Learner):
    prototypes: Tensor

    def __init__(self, model: Bundle) -> None:
        super().__init__()
        backbone, shape = base.backbone_of(model), base.shape_of(model)
        self.stem, self.body, self.head = backbone.stem, backbone.body, backbone.head
        maps, task_width = (shape.after(self.stem, *more)[0] for more in ([], [self.body]))
        self.splitter = base.Splitter(maps)
        block = base.depthwise_block(maps, backbone.subject_kernel)
        head = base.linear_head(shape.after(self.stem, block), SUBJECT_WIDTH)
        self.subject = nn.Sequential(block, head)
        self.register_buffer("prototypes", torch.randn(shape.classes, task_width))

    def forward(self, signal: Tensor) -> Tensor:
        return self.head(self.body(self.splitter(self.stem(signal))[0]))

    def outputs(self, signal: Tensor, in_task: int | None = None) -> Outputs:
        """Only the first `in_task` pieces go down the task branch."""
        for_task, for_subject = self.splitter(self.stem(signal))
        maps = self.body(for_task[:in_task])
        return Outputs(self.head(maps), maps.mean(dim=2), self.subject(for_subject))


class Rests:
    """Of all the source people."""

    def __init__(self, by_person: Sequence[Array], device: str) -> None:
        self.signal = torch.tensor(np.concatenate(by_person), device=device)
        self.counts = torch.tensor([len(each) for each in by_person], device=device)
        self.firsts = self.counts.cumsum(dim=0) - self.counts

    def drawn(self, people: Tensor) -> Tensor:
        """A random piece of each."""
        picks = torch.randint_like(people, 2**62) % self.counts[people]
        return self.signal[self.firsts[people] + picks]


class InTraining(Disentangled):
    def __init__(self, model: Bundle, rests: Rests, settings: Disentangling) -> None:
        super().__init__(model)
        self.rests, self.settings = rests, settings

    def loss(self, batch: Waveforms) -> Tensor:
        signal = torch.cat([batch.signal, self.rests.drawn(batch.people)])
        found, settings = self.outputs(signal, len(batch.signal)), self.settings
        in_task, at_rest = found.subject.chunk(2)
        loss = (
            functional.cross_entropy(found.logits, batch.classes)
            + settings.task_weight * task_loss(found.task, self.prototypes, batch.classes)
            + settings.subject_weight * subject_loss(in_task, at_rest, batch.people)
        )
        means, present = class_means(found.task.detach(), batch.classes, len(self.prototypes))
        self.prototypes += settings.prototype_rate * present * (means - self.prototypes)
        return loss


def fit(source: Sequence[Part], settings: Disentangling, context: Context) -> Bundle:
    model = base.described(source, settings)
    rests = Rests([rest_pieces(model, waveforms.rest_of(day)) for day in source], context.device)
    members = Members(lambda: InTraining(model, rests, settings), context)
    return trained(model, members, source, settings)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return members_of(model, context).chances(model, part)


def members_of(model: Bundle, context: Context) -> Members[Disentangled]:
    return Members(lambda: Disentangled(model), context).loaded(model)


def rest_pieces(model: Bundle, rest: Part) -> Array:
    return waveforms.standardised(waveforms.rests(model, rest))
