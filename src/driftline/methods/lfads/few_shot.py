"""The dynamics stay. A new day gets its own read-in, rates and Wiener filter."""

from driftline.bundle import Bundle
from driftline.methods.lfads import FewShotSettings
from driftline.methods.lfads.train import loss, with_filter
from driftline.part import Part
from driftline.training import frontend, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import log_mean_rates
from driftline.training.optimiser import Adam, annealed_steps
from driftline.training.streams import Streams

TRAINED = ("aligner.", "read_in.", "factors.", "log_rates.")


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: FewShotSettings, context: Context) -> Bundle:
    """Half of each batch is from the labelled trials."""
    length, device = model.info["window"], context.device
    adapted, layers = _for_new_units(model, day, device)
    halves = [
        windows.labelled_crops(adapted, [day], length, device, with_counts=True, or_not=or_not)
        for or_not in (True, False)
    ]
    streams, half = Streams(context.seeds, device, "shots"), -(-settings.crops // 2)
    optimiser = Adam(layers.starting(*TRAINED), settings.shot_rate)
    for _ in annealed_steps(settings.shot_steps, optimiser, context, streams):
        batch = windows.draw_evenly(halves, streams, half)
        optimiser.step(loss(layers, batch, 1, settings, streams))
    return with_filter(adapted | layers.to_bundle(), [day], context)


def rescaled(model: Bundle, day: Part, device: str) -> tuple[Bundle, Layers]:
    adapted, layers = frontend.scaled_on(model, [day]), Layers.from_bundle(model, device)
    layers["log_rates.bias"] += log_mean_rates(adapted, device) - log_mean_rates(model, device)
    return adapted, layers


def _for_new_units(model: Bundle, day: Part, device: str) -> tuple[Bundle, Layers]:
    if frontend.shares_channels(model, day):
        return rescaled(model, day, device)
    adapted = model | frontend.own_inputs([day], model.info["smoothing"])
    layers, units = Layers.from_bundle(model, device), len(adapted.info["channels"])
    members, _, width = (known := layers["read_in.weight"]).shape
    layers["read_in.weight"] = known.new_zeros(members, units, width)
    layers["log_rates.weight"] = known.new_zeros(members, layers["factors.bias"].shape[2], units)
    layers["log_rates.bias"] = log_mean_rates(adapted, device).repeat(members, 1, 1)
    return adapted, layers
