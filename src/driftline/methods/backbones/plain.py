"""A backbone alone."""

from collections.abc import Sequence

from driftline.bundle import Array, Bundle
from driftline.methods.backbones import NetworkSettings
from driftline.methods.backbones.base import backbone_of, described
from driftline.part import Part
from driftline.training.context import Context
from driftline.training.learners import Members, trained


def fit(source: Sequence[Part], settings: NetworkSettings, context: Context) -> Bundle:
    model = described(source, settings)
    return trained(model, Members(lambda: backbone_of(model), context), source, settings)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return Members(lambda: backbone_of(model), context).loaded(model).chances(model, part)
