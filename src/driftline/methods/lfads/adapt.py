"""The dynamics stay. A new day gets its own read-in, rates and Wiener filter."""

from dataclasses import replace

from torch import Tensor, nn

from driftline.methods.interface import Context, Part
from driftline.methods.lfads import FewShotSettings
from driftline.methods.lfads.model import Lfads, LfadsModel
from driftline.methods.lfads.train import loss, with_filter
from driftline.nn import Generators
from driftline.training import Adam, resumable, warm_up_cosine
from driftline.training.crops import draw_evenly, labelled_crops
from driftline.training.losses import log_mean_rates


def adapt(model: LfadsModel, day: Part, settings: FewShotSettings, context: Context) -> LfadsModel:
    """Half of each batch is from the labelled trials."""
    rng, half = model.generators(context, "shots"), -(-settings.crops // 2)
    start = rescaled if model.inputs.shares_channels(day) else _for_new_units
    model, network = start(model, day, rng)
    signals = [model.inputs.with_counts(day)]
    halves = [
        labelled_crops([day], signals, model.labels, model.window, rng.device, anywhere)
        for anywhere in (True, False)
    ]
    network.train().dropout.p = settings.dropout
    optimiser = Adam(day_specific(network), settings.shot_rate)
    state = network, optimiser, rng
    for _ in resumable(settings.shot_steps, context, *state, schedule=warm_up_cosine):
        optimiser.minimise(loss(network, draw_evenly(halves, rng, half), 1, settings))
    return with_filter(model.with_weights(network), [day], context)


def day_specific(network: Lfads) -> list[Tensor]:
    """The parameters that lie before and after the recurrent layers."""
    layers = network.aligner, network.read_in, network.factors, network.log_rates
    return [each for layer in layers for each in layer.parameters()]


def rescaled(model: LfadsModel, day: Part, rng: Generators) -> tuple[LfadsModel, Lfads]:
    """With the day's own scaling, and its own mean rates."""
    adapted, network = model.rescaled(day), model.load(rng)
    new, old = (log_mean_rates(each.inputs.scaler.centre, rng.device) for each in (adapted, model))
    network.log_rates.bias.add_(new - old)
    return adapted, network


def _for_new_units(model: LfadsModel, day: Part, rng: Generators) -> tuple[LfadsModel, Lfads]:
    inputs, network = model.inputs.fit([day]), model.load(rng)
    read_in, rates = network.read_in, network.log_rates
    read_in.weight = nn.Parameter(rng.zeros(inputs.width, read_in.outputs))
    rates.weight = nn.Parameter(rng.zeros(rates.inputs, inputs.width))
    means = log_mean_rates(inputs.scaler.centre, rng.device)
    rates.bias = nn.Parameter(means.repeat(rng.members, 1, 1))
    return replace(model, inputs=inputs), network
