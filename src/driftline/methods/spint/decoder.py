"""A new day's identities, from one pass and no gradient; and decoding with them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.spint import AdaptSettings, network, units
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.frontend import Step
from driftline.training.layers import Layers


@torch.no_grad()
def adapt(model: Bundle, day: Part, settings: AdaptSettings, context: Context) -> Bundle:
    model = units.front_end(model, day, settings.population)
    trials = units.trials(model, day, settings.calibration_trials)
    x, columns = (torch.tensor(a, device=context.device) for a in (trials, model.arrays["columns"]))
    layers = Layers.from_bundle(model, context.device)
    x = x.expand(layers.members, -1, -1, -1)
    codes = network.identities(layers, x, columns, model.info)
    return model | Bundle({"identities": codes.cpu().numpy()})


def predict(model: Bundle, part: Part, context: Context) -> Array:
    inputs = units.scaled(model, frontend.smoothed(model, part))
    return frontend.in_target_unit(model, _reader(model, context).decode(inputs, part))


def stream(model: Bundle, channels: Sequence[str], bin_s: float, context: Context) -> Step:
    chosen, read = (
        frontend.smoothed_stream(model, channels, bin_s),
        _reader(model, context).stream(),
    )
    return lambda counts: frontend.in_target_unit(model, read(units.scaled(model, chosen(counts))))


def _reader(model: Bundle, context: Context) -> windows.Reader:
    layers = Layers.from_bundle(model, context.device)
    codes = torch.tensor(model.arrays["identities"], device=context.device)

    def outputs(x: Tensor) -> Tensor:
        return network.attend(layers, x.mT + codes[:, None], model.info["heads"])[:, :, None]

    return windows.Reader(outputs, model.info["window"], context)
