"""A backbone with a second branch, for what is the person's own, and its training (Eq. 3 and 4)."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones import base, train
from driftline.methods.backbones.model import EegModel
from driftline.methods.restl import Disentangling
from driftline.methods.restl.losses import class_means, subject_loss, task_loss

SUBJECT_WIDTH = 64


class Outputs(NamedTuple):
    logits: Tensor
    task: Tensor  # f: the task branch's mean over time
    subject: Tensor  # g


class Disentangled(base.EegNetwork):
    prototypes: Tensor

    def __init__(self, backbone: base.Backbone, shape: base.Shape, settings: Disentangling) -> None:
        super().__init__()
        self.stem, self.body, self.head = backbone.stem, backbone.body, backbone.head
        maps, task_width = (shape.after(self.stem, *more)[0] for more in ([], [self.body]))
        self.settings, self.splitter = settings, base.Splitter(maps)
        block = base.depthwise_block(maps, backbone.subject_kernel)
        head = base.linear_head(shape.after(self.stem, block), SUBJECT_WIDTH)
        self.subject = nn.Sequential(block, head)
        self.register_buffer("prototypes", torch.randn(shape.classes, task_width))

    def forward(self, signal: Tensor) -> Tensor:
        """From (trial, channel, sample) to logits (trial, class), down the task branch."""
        return self.head(self.body(self.splitter(self.stem(signal))[0]))

    def outputs(self, signal: Tensor, in_task: int | None = None) -> Outputs:
        """Both branches. Only the first `in_task` signals go down the task branch."""
        for_task, for_subject = self.splitter(self.stem(signal))
        maps = self.body(for_task[:in_task])
        return Outputs(self.head(maps), maps.mean(dim=2), self.subject(for_subject))

    def loss(self, batch: base.Trials) -> Tensor:
        """Eq. 3. It also moves each prototype towards its class's mean (Eq. 4)."""
        signal = torch.cat([batch.signal, self.rests.draw(batch.people)])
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


@dataclass(frozen=True, kw_only=True)
class RestlModel(EegModel):
    settings: Disentangling

    def build_one(self) -> Disentangled:
        return Disentangled(self.backbone(), self.shape, self.settings)


fit = partial(train.fit, kind=RestlModel)
