"""Adapting the read-in alone, without labels, and from a summary of the source."""

from dataclasses import replace

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.steady import LEAD_S, Realigning, inputs, network
from driftline.methods.steady.network import loaded, moments, warmed
from driftline.part import Part
from driftline.training import resuming
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.optimiser import Adam
from driftline.training.streams import Streams
from driftline.training.windows import Crops

COMPONENTS = 16  # of the state, whose distribution is matched
CROPS = 384  # behind each landmark
FOLDS = 4  # of channels
FEATURE_RIDGE, NOISE_FLOOR, TUNING_RIDGE = 0.01, 0.2, 0.5


@torch.no_grad()
def landmarks(model: Bundle, layers: Layers, source: Crops, context: Context) -> Bundle:
    """All that adaptation needs of the source: how the states lie, and each channel's tuning."""
    x, weights = source.draw(_shared(model, context), CROPS)
    mean, covariance = moments(warmed(network.states(layers, x)), warmed(weights))
    variances, axes = torch.linalg.eigh(loaded(covariance, 1e-6))
    whitener = (axes * variances[:, None].rsqrt())[:, :, -COMPONENTS:]
    found = {
        "state_mean": mean,
        "whitener": whitener,
        "tuning": tuning(model, layers, x, weights)[0],
    }
    return Bundle({name: each.cpu().numpy() for name, each in found.items()})


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: Realigning, context: Context) -> Bundle:
    day = _first(day, settings.calibration_s)
    model = inputs.scaled_on(model, day)
    crops = network.unlabelled_crops(model, [day], [inputs.inputs(model, day)], context.device)
    layers, streams = (
        Layers.from_bundle(model, context.device),
        network.member_streams(model, context, "adapt"),
    )
    mean, whitener, before = (
        torch.tensor(model.arrays[name], device=context.device)
        for name in ("state_mean", "whitener", "tuning")
    )
    weight, fitted = layers["read_in.weight"], layers["read_in.weight"].clone()
    optimiser = Adam(layers.starting("read_in"), settings.adapt_rate)
    for step in resuming.epochs(settings.adapt_steps, context, streams, optimiser.state):
        optimiser.rate = settings.adapt_rate * (1 - step / settings.adapt_steps)
        x, weights = crops.draw(streams, settings.adapt_crops)
        whitened = (warmed(network.states(layers, x)) - mean[:, None]) @ whitener[:, None]
        mismatch = divergence(*moments(whitened, warmed(weights)))
        optimiser.step(mismatch + settings.restraint * moved(weight, fitted))
    with torch.no_grad():
        now, noise = tuning(model, layers, *crops.draw(_shared(model, context), CROPS))
        weight += settings.retuning * retuning(weight, now, noise, before.mT @ fitted)
    return model | layers.to_bundle()


def divergence(mean: Tensor, covariance: Tensor) -> Tensor:
    """Twice the KL divergence from the standard normal, for each dimension."""
    factor = torch.linalg.cholesky_ex(loaded(covariance, 1e-3)).L
    logs = factor.diagonal(dim1=1, dim2=2).log()
    return (factor.square().sum(dim=2) + mean[:, 0].square() - 2 * logs - 1).mean(dim=1)


def moved(weight: Tensor, fitted: Tensor) -> Tensor:
    """The squared change, as a share. Some of a mismatch is other movements, and not drift."""
    return (weight - fitted).square().sum(dim=(1, 2)) / fitted.square().sum(dim=(1, 2))


def tuning(model: Bundle, layers: Layers, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's regression (member, channel, feature) on the behaviour, and what it leaves.

    The behaviour is decoded without that channel, or its own noise would count as tuning.
    """
    folds = torch.arange(x.shape[3], device=x.device) % FOLDS
    lead = min(round(LEAD_S / model.info["bin_s"]), x.shape[2] // 2)
    stop, found = x.shape[2] - lead, []
    early, weights = warmed(x[:, :, :stop]), warmed(weights[:, :, :stop])
    for fold in range(FOLDS):
        seen = layers["read_in.weight"] * ((folds != fold) * (FOLDS / (FOLDS - 1)))[:, None]
        behaviour = _behaviour(model, Layers(layers | {"read_in.weight": seen}), x)
        found.append(regression(warmed(behaviour[:, :, lead:]), early[..., fold::FOLDS], weights))
    in_order = folds.argsort(stable=True).argsort()
    slopes, noise = (torch.cat(each, dim=1)[:, in_order] for each in zip(*found, strict=True))
    return slopes, noise


def regression(features: Tensor, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Of centred inputs: slopes (member, channel, feature), and the variances left."""
    mean, covariance = moments(features, weights)
    x, weights = x.flatten(1, 2), weights.flatten(1, 2)
    weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    cross = ((features.flatten(1, 2) - mean) * weights).mT @ x
    slopes = torch.linalg.solve(loaded(covariance, FEATURE_RIDGE), cross)
    return slopes.mT, (weights.mT @ x.square() - (slopes * cross).sum(dim=1, keepdim=True)).mT


def retuning(weight: Tensor, slopes: Tensor, noise: Tensor, wanted: Tensor) -> Tensor:
    """The least noisy change of the read-in that makes behaviour drive it as on the source."""
    trusted = slopes / (noise + NOISE_FLOOR)
    shortfall = wanted - slopes.mT @ weight
    return trusted @ torch.linalg.solve(loaded(slopes.mT @ trusted, TUNING_RIDGE), shortfall)


def _behaviour(model: Bundle, layers: Layers, x: Tensor) -> Tensor:
    """The mean output of each seed's networks, with each target's size, such as a speed."""
    outputs = network.outputs(layers, x).unflatten(0, (model.info["networks"], -1))
    mean = outputs.mean(dim=0).expand_as(outputs).flatten(0, 1)
    sizes = [each.norm(dim=3, keepdim=True) for each in mean.split(model.info["sizes"], dim=3)]
    return torch.cat([mean, *sizes], dim=3)


def _shared(model: Bundle, context: Context) -> Streams:
    """A seed's networks get the same crops, so that their outputs can be averaged."""
    return Streams(context.seeds, context.device, "landmarks", cases=model.info["networks"])


def _first(day: Part, seconds: float | None) -> Part:
    if not seconds:
        return day
    stop = day.segments[0, 0] + max(round(seconds / day.bin_s), 2)
    return replace(day, segments=day.segments[day.segments[:, 0] < stop].clip(max=stop))
