"""Features less an MLP of the person's mean features at rest, drawn to their class's centre."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.methods.backbones import train
from driftline.methods.backbones.base import Backbone, EegNetwork, Shape, Trials
from driftline.methods.backbones.model import EegModel, in_chunks
from driftline.methods.bcm import BcmSettings
from driftline.methods.interface import Context, Part
from driftline.settings import Settings

HIDDEN = 64


class BaselineCorrected(EegNetwork):
    of_sources: Tensor  # (person, map): mean features at rest
    of_person: Tensor  # the same for whoever is decoded; the sources' mean until adapted

    def __init__(self, backbone: Backbone, shape: Shape, people: int, centre_weight: float) -> None:
        super().__init__()
        self.features, self.head = nn.Sequential(backbone.stem, backbone.body), backbone.head
        self.centre_weight, (maps, length) = centre_weight, shape.after(self.features)
        self.baseline = nn.Sequential(nn.Linear(maps, HIDDEN), nn.ELU(), nn.Linear(HIDDEN, maps))
        self.centres = nn.Parameter(torch.zeros(shape.classes, maps, length))
        self.register_buffer("of_sources", torch.zeros(people, maps))
        self.register_buffer("of_person", torch.zeros(1, maps))

    def forward(self, signal: Tensor) -> Tensor:
        """From (trial, channel, sample) to logits (trial, class)."""
        return self.head(self.corrected(signal, self.of_person))

    def corrected(self, signal: Tensor, at_rest: Tensor) -> Tensor:
        return self.features(signal) - self.baseline(at_rest)[:, :, None]

    def source_logits(self, batch: Trials) -> Tensor:
        return self.head(self.corrected(batch.signal, self.of_sources[batch.people]))

    def loss(self, batch: Trials) -> Tensor:
        features = self.corrected(batch.signal, self.of_sources[batch.people])
        spread = functional.mse_loss(features, self.centres[batch.classes])
        error = functional.cross_entropy(self.head(features), batch.classes)
        return error + self.centre_weight * spread

    def after_epoch(self) -> None:
        self.of_sources.copy_(torch.stack([*map(self.at_rest, self.rests.by_person)]))
        self.of_person.copy_(self.of_sources.mean(dim=0))

    def at_rest(self, rest: Tensor) -> Tensor:
        return in_chunks(self.features, rest).mean(dim=(0, 2))


@dataclass(frozen=True, kw_only=True)
class BcmModel(EegModel):
    settings: BcmSettings

    def build_one(self) -> BaselineCorrected:
        centre_weight = self.settings.centre_weight
        return BaselineCorrected(self.backbone(), self.shape, self.people, centre_weight)

    def rests(self, rest: Part | None, device: str) -> Tensor:
        most = math.ceil(self.settings.rest_s * self.epocher.rate_hz / self.epocher.length)
        return super().rests(rest, device)[:most].clone()


fit = partial(train.fit, kind=BcmModel)


def adapt(model: BcmModel, rest: Part, settings: Settings, context: Context) -> BcmModel:
    networks: Any = model.network(context)
    signal = model.rests(rest, context.device)
    for network in networks:
        network.of_person.copy_(network.at_rest(signal))
    return model.with_weights(networks)
