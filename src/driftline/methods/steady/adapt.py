"""Adapting the read-in alone, without labels, and from a summary of the source."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.distributions import MultivariateNormal, kl_divergence
from torch.func import functional_call

from driftline.methods.interface import Context, Part
from driftline.methods.steady import LEAD_S, Realigning
from driftline.methods.steady.crops import after_warm_up, unlabelled_crops
from driftline.methods.steady.model import COMPONENTS, Steady, SteadyModel, without_bursts
from driftline.nn import Generators
from driftline.training import Adam, Crops, resumable
from driftline.training.gaussians import add_jitter, fit_gaussian, moments
from driftline.training.loop import linear_decay

CROPS = 384  # behind each statistic
FOLDS = 4  # of channels
FEATURE_RIDGE, NOISE_FLOOR, TUNING_RIDGE = 0.01, 0.2, 0.5


@torch.no_grad()
def record_source_statistics(
    model: SteadyModel, network: Steady, source: Crops, bin_s: float, context: Context
) -> None:
    """The mean and PCA whitening of the hidden state, and each channel's tuning."""
    x, weights = _shared_crops(model, source, context)
    mean, covariance = moments(after_warm_up(network.features(x)), after_warm_up(weights))
    variances, axes = torch.linalg.eigh(add_jitter(covariance, 1e-6))
    network.source.state_mean.copy_(mean)
    network.source.whitening.copy_((axes * variances[:, None].rsqrt())[:, :, -COMPONENTS:])
    network.source.tuning.copy_(tuning(model, network, x, weights, bin_s)[0])


def adapt(model: SteadyModel, day: Part, settings: Realigning, context: Context) -> SteadyModel:
    """Matches the state's distribution to the source's, and then the channels' tuning."""
    model = model.rescaled(day := _first(day, settings.calibration_s))
    crops = unlabelled_crops(model, [day], [without_bursts(model.inputs(day))], context.device)
    network = model.load(rng := model.generators(context, "adapt"))
    source, weight, fitted = network.source, network.read_in.weight, network.read_in.weight.clone()
    optimiser = Adam(network.read_in.parameters(), settings.adapt_rate)
    state = network, optimiser, rng
    for _ in resumable(settings.adapt_steps, context, *state, schedule=linear_decay):
        x, weights = crops.draw(rng, settings.adapt_crops)
        centred = after_warm_up(network.features(x)) - source.state_mean[:, None]
        loss = mismatch(centred @ source.whitening[:, None], after_warm_up(weights))
        optimiser.minimise(loss + settings.restraint * relative_change(weight, fitted))
    with torch.no_grad():
        x, weights = _shared_crops(model, crops, context)
        slopes, noise = tuning(model, network, x, weights, day.bin_s)
        weight.add_(settings.retuning * retuning(weight, slopes, noise, source.tuning.mT @ fitted))
    return model.with_weights(network)


def mismatch(whitened: Tensor, weights: Tensor) -> Tensor:
    """2·KL(N(μ, Σ) ‖ N(0, I)) for each dimension, where μ and Σ are the whitened states'."""
    today, width = fit_gaussian(whitened, weights), whitened.shape[-1]
    eye = torch.eye(width, device=whitened.device)
    source = MultivariateNormal(0 * eye[0], scale_tril=eye, validate_args=False)
    return 2 * kl_divergence(today, source) / width


def relative_change(weight: Tensor, fitted: Tensor) -> Tensor:
    """‖W − W₀‖² / ‖W₀‖². Some of a mismatch is other movements, and not drift."""
    return (weight - fitted).square().sum(dim=(1, 2)) / fitted.square().sum(dim=(1, 2))


def tuning(
    model: SteadyModel, network: Steady, x: Tensor, weights: Tensor, bin_s: float
) -> tuple[Tensor, Tensor]:
    """Each channel's regression (seed, channel, feature) on behaviour, and its residual variance.

    The behaviour is decoded without that channel, or its own noise would count as tuning.
    """
    folds = torch.arange(x.shape[3], device=x.device) % FOLDS
    lead = min(round(LEAD_S / bin_s), x.shape[2] // 2)
    stop, found = x.shape[2] - lead, []
    early, weights = after_warm_up(x[:, :, :stop]), after_warm_up(weights[:, :, :stop])
    for fold in range(FOLDS):
        others = network.read_in.weight * ((folds != fold) * (FOLDS / (FOLDS - 1)))[:, None]
        behaviour = _behaviour(model, functional_call(network, {"read_in.weight": others}, x))
        later = after_warm_up(behaviour[:, :, lead:])
        found.append(regression(later, early[..., fold::FOLDS], weights))
    in_order = folds.argsort(stable=True).argsort()
    slopes, noise = (torch.cat(each, dim=1)[:, in_order] for each in zip(*found, strict=True))
    return slopes, noise


def regression(features: Tensor, x: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge slopes (seed, channel, feature) of centred inputs, and their residual variances."""
    mean, covariance = moments(features, weights)
    x, weights = x.flatten(1, 2), weights.flatten(1, 2)
    weights = weights / weights.sum(dim=1, keepdim=True).clamp(min=1)
    cross = ((features.flatten(1, 2) - mean) * weights).mT @ x
    slopes = torch.linalg.solve(add_jitter(covariance, FEATURE_RIDGE), cross)
    return slopes.mT, (weights.mT @ x.square() - (slopes * cross).sum(dim=1, keepdim=True)).mT


def retuning(weight: Tensor, slopes: Tensor, noise: Tensor, wanted: Tensor) -> Tensor:
    """Noise-weighted ridge update of the read-in W: N⁻¹T·(TᵀN⁻¹T + λI)⁻¹·(T₀ᵀW₀ − TᵀW).

    T is today's tuning, N the channels' noise, and `wanted` the source's T₀ᵀW₀.
    """
    trusted = slopes / (noise + NOISE_FLOOR)
    shortfall = wanted - slopes.mT @ weight
    return trusted @ torch.linalg.solve(add_jitter(slopes.mT @ trusted, TUNING_RIDGE), shortfall)


def _behaviour(model: SteadyModel, outputs: Tensor) -> Tensor:
    """The mean output of each seed's networks, with each target's norm, such as a speed."""
    outputs = outputs.unflatten(0, (model.settings.networks, -1))
    mean = outputs.mean(dim=0).expand_as(outputs).flatten(0, 1)
    norms = [each.norm(dim=3, keepdim=True) for each in mean.split(model.labels.widths, dim=3)]
    return torch.cat([mean, *norms], dim=3)


def _shared_crops(model: SteadyModel, crops: Crops, context: Context) -> list[Tensor]:
    """A seed's networks get the same ones, so that their outputs can be averaged."""
    purpose = "landmarks"  # It seeds the draws, so released decoders adapt as they did.
    rng = Generators(context.seeds, context.device, purpose, cases=model.settings.networks)
    return crops.draw(rng, CROPS)


def _first(day: Part, seconds: float | None) -> Part:
    if not seconds:
        return day
    stop = day.segments[0, 0] + max(round(seconds / day.bin_s), 2)
    return replace(day, segments=day.segments[day.segments[:, 0] < stop].clip(max=stop))
