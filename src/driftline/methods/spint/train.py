"""Training on the source days. Each batch is from one day, so days may differ in their units."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.methods.interface import Context, Part
from driftline.methods.spint import SpintSettings
from driftline.methods.spint.model import SourceModel, Spint
from driftline.methods.spint.units import Units
from driftline.nn import Generators, take
from driftline.part import bins_in
from driftline.preprocessing import LabelScaler
from driftline.training import Adam, Crops, resumable, warm_up_cosine
from driftline.training.crops import weighted

GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, and so share the steps among the days.


class Day:
    """One source day's windows and calibration trials, on the device."""

    def __init__(self, part: Part, model: SourceModel, device: str) -> None:
        units = Units(part, model.settings)
        arrays = units.inputs(part), weighted(model.labels(part), part.labelled)[0]
        self.crops = Crops([part], [arrays], [part.labelled], model.window, device)
        self.trials = torch.tensor(units.trials(), device=device)
        self.columns = torch.tensor(units.columns, device=device)
        count = min(model.settings.calibration_trials, len(self.trials))
        self._run = torch.arange(count, device=device)

    def run_of_trials(self, rng: Generators) -> Tensor:
        rows = rng.integers(len(self.trials) - len(self._run) + 1, 1) + self._run
        return take(self.trials.flatten(1), rows).unflatten(2, self.trials.shape[1:])


def fit(source: Sequence[Part], settings: SpintSettings, context: Context) -> SourceModel:
    window = bins_in(settings.window_ms, source[0].bin_s)
    model = SourceModel(labels=LabelScaler.fit(source), settings=settings, window=window)
    days = [Day(part, model, context.device) for part in source]
    network = model.build(rng := model.generators(context, "fit"))
    optimiser = Adam(network.parameters(), settings.peak_rate)
    ends, epochs = np.cumsum([day.crops.count for day in days]), settings.whole_epochs
    steps = max(epochs * int(ends[-1]) // settings.windows, 1) if epochs else settings.steps
    schedule = warm_up_cosine if settings.anneal else None
    for step in resumable(steps, context, network, optimiser, rng, schedule=schedule):
        day = days[np.searchsorted(ends, step * GOLDEN % 1 * ends[-1])]
        optimiser.minimise(loss(network, day, rng))
    return model.with_weights(network)


def loss(network: Spint, day: Day, rng: Generators) -> Tensor:
    """The batch shares one run of calibration trials, so identities are computed once."""
    x, y = day.crops.draw(rng, network.settings.windows)
    outputs = network(x, network.identities(day.run_of_trials(rng), day.columns))
    return (outputs - y[:, :, -1]).square().mean(dim=(1, 2))
