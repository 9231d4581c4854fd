"""A Cycle-GAN maps the new day's square roots onto those of the last source day."""

from dataclasses import dataclass, replace

from driftline.methods.cyclegan.adapt import align, prepare
from driftline.methods.cyclegan.model import BehindGenerator
from driftline.methods.interface import Context, Part
from driftline.methods.steady.model import SteadyModel
from driftline.methods.steady.rivals import Aligning


@dataclass(frozen=True, kw_only=True)
class AlignedModel(BehindGenerator, SteadyModel):
    """`steady`'s networks, behind the generator."""


def adapt(model: AlignedModel, day: Part, settings: Aligning, context: Context) -> AlignedModel:
    case = prepare(day, settings, replace(context, source=context.source[-1:]), square_root=True)
    return replace(model, aligner=align.together([case], context)[0].aligner)
