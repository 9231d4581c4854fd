"""Training on the source days. Each batch is from one day, so days may differ in their units."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.spint import SpintSettings, network, units
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams, take

GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, and so share the steps among the days.


class Day:
    def __init__(self, part: Part, model: Bundle, settings: SpintSettings, device: str) -> None:
        own = units.front_end(model, part)
        labels, _ = windows.known(frontend.scaled_labels(model, part), part.labelled)
        arrays = units.scaled(own, frontend.smoothed(own, part)), labels
        self.crops = windows.Crops([part], [arrays], [part.labelled], model.info["window"], device)
        self.trials = torch.tensor(units.trials(own, part), device=device)
        self.info = model.info
        self.columns = torch.tensor(own.arrays["columns"], device=device)
        self._run = torch.arange(min(settings.calibration_trials, len(self.trials)), device=device)

    def run_of_trials(self, streams: Streams) -> Tensor:
        rows = streams.integers(len(self.trials) - len(self._run) + 1, 1) + self._run
        return take(self.trials.flatten(1), rows).unflatten(2, self.trials.shape[1:])


@flushed_denormals()
def fit(source: Sequence[Part], settings: SpintSettings, context: Context) -> Bundle:
    window = windows.bins_in(settings.window_ms, source[0].bin_s)
    kept = ("identity", "heads", "trial_points", "standardise", "chunks")
    info = {"window": window} | {name: getattr(settings, name) for name in kept}
    model = frontend.label_scaling(source) | Bundle(info=info)
    days = [Day(part, model, settings, context.device) for part in source]
    streams = Streams(context.seeds, context.device, "fit")
    layers = network.initial(settings, window, len(model.arrays["label_centre"]), streams)
    optimiser = Adam(layers.starting(), settings.peak_rate)
    ends, epochs = np.cumsum([day.crops.count for day in days]), settings.whole_epochs
    steps = max(epochs * int(ends[-1]) // settings.windows, 1) if epochs else settings.steps
    for step in annealed_steps(steps, optimiser, context, streams, settings.anneal):
        day = days[np.searchsorted(ends, step * GOLDEN % 1 * ends[-1])]
        optimiser.step(loss(layers, day, settings, streams))
    return model | layers.to_bundle()


def loss(layers: Layers, day: Day, settings: SpintSettings, streams: Streams) -> Tensor:
    """The batch shares one run of calibration trials, so identities are computed once."""
    x, y = day.crops.draw(streams, settings.windows)
    codes = network.identities(layers, day.run_of_trials(streams), day.columns, day.info)
    z = network.drop_units(x.mT + codes[:, None], settings.most_dropped, streams)  # Eq. 2
    outputs = network.attend(layers, z, settings.heads, settings.dropout, streams)
    return (outputs - y[:, :, -1]).square().mean(dim=(1, 2))
