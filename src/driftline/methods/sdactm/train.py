"""The warm start from a trained DACTM."""

from collections.abc import Sequence
from dataclasses import replace

from driftline.methods.dactm.model import DactmModel
from driftline.methods.interface import Context, Part
from driftline.methods.sdactm import SpikingSettings
from driftline.methods.sdactm.model import SpikingDactm, SpikingModel
from driftline.settings.training import TrialBatches


def fit(
    model: DactmModel, source: Sequence[Part], settings: SpikingSettings, context: Context
) -> SpikingModel:
    shared = {key: getattr(settings, key) for key in vars(TrialBatches())}
    shared |= {"steps": settings.spiking_steps, "peak_rate": settings.spiking_rate}
    model = replace(model, settings=replace(model.settings, **shared))
    rng = model.generators(context, "spiking")
    network = SpikingDactm(model.load(rng), model.inputs.width, rng)
    return SpikingModel(**vars(model)).train(network, source, context, rng)
