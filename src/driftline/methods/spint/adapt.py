"""A new day's identities, from one pass and no gradient."""

import torch

from driftline.methods.interface import Context, Part
from driftline.methods.spint import AdaptSettings
from driftline.methods.spint.model import SourceModel, SpintModel
from driftline.methods.spint.units import Units


def adapt(model: SourceModel, day: Part, settings: AdaptSettings, context: Context) -> SpintModel:
    units = Units(day, model.settings, settings.population)
    arrays = units.trials(settings.calibration_trials), units.columns
    trials, columns = (torch.tensor(each, device=context.device) for each in arrays)
    trials = trials.expand(len(context.seeds), -1, -1, -1)
    identities = model.network(context).identities(trials, columns).cpu().numpy()
    return SpintModel(**vars(model), inputs=units.inputs, identities=identities)
