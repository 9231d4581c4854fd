"""The recurrent parts and the Wiener filter stay; what lies before and after them is trained."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch.distributions import MultivariateNormal, kl_divergence

from driftline.methods.interface import Context, Part
from driftline.methods.lfads import adapt as lfads
from driftline.methods.lfads.model import LfadsModel, identity_aligner
from driftline.methods.lfads.train import with_filter
from driftline.methods.nomad import FewShotSettings, NomadSettings
from driftline.nn import Generators
from driftline.preprocessing import populations
from driftline.training import Adam, Crops, resumable, warm_up_cosine
from driftline.training.gaussians import fit_gaussian
from driftline.training.losses import poisson

SOURCE_BATCHES = 8  # from which the source's states are estimated, once


def adapt(model: LfadsModel, day: Part, settings: NomadSettings, context: Context) -> LfadsModel:
    start, network = lfads.rescaled(model, day, model.generators(context, ""))
    return _aligned(model, start.with_weights(network), day, settings, context)


def with_shots(
    model: LfadsModel, day: Part, settings: FewShotSettings, context: Context
) -> LfadsModel:
    """Other units have no read-in to start from, so LFADS's few-shot adaptation comes first."""
    start = lfads.adapt(model, day, settings, context)
    return with_filter(_aligned(model, start, day, settings, context), [day], context)


def _aligned(
    source: LfadsModel, start: LfadsModel, day: Part, settings: NomadSettings, context: Context
) -> LfadsModel:
    """Minimises the Poisson loss plus KL(source's generator states ‖ this day's)."""
    crops, rng = _crops(start, [day], context), start.generators(context, "adapt")
    reference, network = _source_states(source, settings, context, rng), start.load(rng)
    network.aligner = identity_aligner(start.inputs.width, rng)
    optimiser = Adam(lfads.day_specific(network), settings.adapt_rate)
    state = network, optimiser, rng
    for _ in resumable(settings.adapt_steps, context, *state, schedule=warm_up_cosine):
        x, counts = crops.draw(rng, settings.adapt_crops)
        inferred = network(x)
        on_counts = poisson(network.log_rates(inferred.factors), counts)
        divergence = kl_divergence(reference, fit_gaussian(inferred.states)) / network.width
        optimiser.minimise(on_counts + settings.alignment_weight * divergence)
    return replace(start.with_weights(network), is_aligned=True)


def _crops(model: LfadsModel, days: Sequence[Part], context: Context) -> Crops:
    arrays = [*map(model.inputs.with_counts, days)]
    return Crops(days, arrays, [day.in_window for day in days], model.window, context.device)


def _source_states(
    model: LfadsModel, settings: NomadSettings, context: Context, rng: Generators
) -> MultivariateNormal:
    network, crops = model.load(rng), _crops(model, populations(context.source)[-1], context)
    batches = (crops.draw(rng, settings.adapt_crops)[0] for _ in range(SOURCE_BATCHES))
    return fit_gaussian(torch.cat([network(x).states for x in batches], dim=1))
