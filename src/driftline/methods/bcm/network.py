"""Features less an MLP of the person's mean features at rest, drawn to their class's centre."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from driftline.bundle import Array, Bundle
from driftline.methods.backbones.base import backbone_of, described, shape_of
from driftline.methods.bcm import BcmSettings
from driftline.part import Part
from driftline.settings import Settings
from driftline.training import waveforms
from driftline.training.context import Context
from driftline.training.learners import Learner, Members, Waveforms, in_chunks, trained

HIDDEN = 64


class Corrected(Learner):
    of_sources: Tensor  # (person, map): mean features at rest
    of_person: Tensor  # the same for whoever is decoded; the sources' mean until adapted

    def __init__(self, model: Bundle, rests: Sequence[Tensor] = (), centre_weight: float = 0):
        super().__init__()
        backbone, shape = backbone_of(model), shape_of(model)
        self.features, self.head = nn.Sequential(backbone.stem, backbone.body), backbone.head
        self.rests, self.centre_weight = rests, centre_weight
        maps, length = shape.after(self.features)
        self.baseline = nn.Sequential(nn.Linear(maps, HIDDEN), nn.ELU(), nn.Linear(HIDDEN, maps))
        self.centres = nn.Parameter(torch.zeros(shape.classes, maps, length))
        self.register_buffer("of_sources", torch.zeros(model.info["people"], maps))
        self.register_buffer("of_person", torch.zeros(1, maps))

    def corrected(self, signal: Tensor, at_rest: Tensor) -> Tensor:
        return self.features(signal) - self.baseline(at_rest)[:, :, None]

    def forward(self, signal: Tensor) -> Tensor:
        return self.head(self.corrected(signal, self.of_person))

    def source_logits(self, batch: Waveforms) -> Tensor:
        return self.head(self.corrected(batch.signal, self.of_sources[batch.people]))

    def loss(self, batch: Waveforms) -> Tensor:
        features = self.corrected(batch.signal, self.of_sources[batch.people])
        spread = functional.mse_loss(features, self.centres[batch.classes])
        error = functional.cross_entropy(self.head(features), batch.classes)
        return error + self.centre_weight * spread

    def after_epoch(self) -> None:
        self.of_sources.copy_(torch.stack([self.at_rest(each) for each in self.rests]))
        self.of_person.copy_(self.of_sources.mean(dim=0))

    def at_rest(self, rest: Tensor) -> Tensor:
        return in_chunks(self.features, rest).mean(dim=(0, 2))


def fit(source: Sequence[Part], settings: BcmSettings, context: Context) -> Bundle:
    info = {"people": len(source), "rest_s": settings.rest_s}
    model = described(source, settings) | Bundle(info=info)
    rests = [_rest(model, waveforms.rest_of(day), context) for day in source]
    members = Members(lambda: Corrected(model, rests, settings.centre_weight), context)
    return trained(model, members, source, settings)


def adapt(model: Bundle, rest: Part, settings: Settings, context: Context) -> Bundle:
    members, signal = _members(model, context), _rest(model, rest, context)
    for learner in members.each:
        learner.of_person.copy_(learner.at_rest(signal))
    return model | members.to_bundle()


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return _members(model, context).chances(model, part)


def _members(model: Bundle, context: Context) -> Members[Corrected]:
    return Members(lambda: Corrected(model), context).loaded(model)


def _rest(model: Bundle, rest: Part, context: Context) -> Tensor:
    """Its first pieces."""
    most = math.ceil(model.info["rest_s"] * model.info["rate_hz"] / model.info["length"])
    pieces = waveforms.standardised(waveforms.rests(model, rest)[:most])
    return torch.tensor(pieces, device=context.device)
