"""The warm start from a trained DACTM."""

from collections.abc import Sequence
from dataclasses import replace

from driftline.context import Context
from driftline.methods.dactm.model import DactmModel
from driftline.methods.sdactm import SpikingSettings
from driftline.methods.sdactm.model import SpikingDactm, SpikingModel
from driftline.part import Part
from driftline.settings.training import TrialBatches, TrialTraining


def fit(
    model: DactmModel, source: Sequence[Part], settings: SpikingSettings, context: Context
) -> SpikingModel:
    model = replace(model, settings=replace(model.settings, dropout=settings.dropout))
    rng = model.generators(context, "spiking")
    network = SpikingDactm(model.load(rng), model.inputs.width, rng)
    shared = {key: getattr(settings, key) for key in vars(TrialBatches())}
    budget = TrialTraining(**shared, steps=settings.spiking_steps, peak_rate=settings.spiking_rate)
    return SpikingModel(**vars(model)).train(network, source, budget, context, rng)
