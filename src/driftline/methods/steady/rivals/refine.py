"""UnSPC's Eq. 8 to 20, with a crop's bins as samples and the LSTM's state as their features.

The network has no dropout layer, so the drift that it was trained with is Eq. 9's noise.
"""

import torch
from torch import Tensor

from driftline.bundle import Bundle
from driftline.methods.steady import SteadySettings, inputs, network, train
from driftline.methods.steady.rivals import Refining
from driftline.methods.unspc.selection import reliable_count, select, z_scored
from driftline.part import Part
from driftline.training import lstm, resuming, windows
from driftline.training.context import Context
from driftline.training.devices import flushed_denormals
from driftline.training.layers import Layers
from driftline.training.losses import (
    feature_label_consistency,
    mean_squared_error,
    mmd,
    squared_error,
)
from driftline.training.optimiser import Adam
from driftline.training.sizes import Sizes
from driftline.training.streams import Streams


@flushed_denormals()
def adapt(model: Bundle, day: Part, settings: Refining, context: Context) -> Bundle:
    by_day = [inputs.inputs(inputs.scaled_on(model, each), each) for each in context.source]
    source = train.labelled_crops(model, context.source, by_day, context.device)
    model = inputs.scaled_on(model, day)
    target = network.unlabelled_crops(model, [day], [inputs.inputs(model, day)], context.device)
    student, teacher = (Layers.from_bundle(model, context.device) for _ in range(2))
    optimiser = Adam(student.starting(), settings.learning_rate, settings.weight_decay)
    streams = network.member_streams(model, context, "adapt")
    steps = max(target.count // (settings.batch * model.info["crop"]), 1)  # in an epoch
    # Whether each of a step's losses is Eq. 20, and not Eq. 17.
    phases = {
        "alternate": [[False], [True]],
        "adaptation": [[False]],
        "generalisation": [[True]],
        "joint": [[False, True]],
    }[settings.phases]
    state = [*optimiser.state, *teacher.starting()]
    for cycle in resuming.epochs(settings.cycles, context, streams, state):
        x, _ = target.draw(streams, steps * settings.batch)
        labelled = x, *_pseudo_labels(teacher, student, x, cycle, settings, streams)
        for phase, kinds in enumerate(phases):
            for step, batch in enumerate(
                zip(*(each.chunk(steps, 1) for each in labelled), strict=True)
            ):
                old = source.draw(streams, settings.batch)
                losses = [
                    _loss(model, teacher, student, old, batch, kind, settings, streams)
                    for kind in kinds
                ]
                optimiser.step(torch.stack(losses).sum(dim=0))
                with torch.no_grad():  # Eq. 1
                    share = 1 / (2 + (cycle * len(phases) + phase) * steps + step)
                    torch._foreach_lerp_(teacher.starting(), student.starting(), share)
    return model | teacher.to_bundle()


@torch.no_grad()
def _pseudo_labels(
    teacher: Layers, student: Layers, x: Tensor, cycle: int, settings: Refining, noise: Streams
) -> tuple[Tensor, Tensor]:
    """And each bin's weight, which is zero unless it is among the most certain."""
    labels, drift = network.outputs(teacher, x), SteadySettings()
    draws = torch.stack(
        [
            lstm.run(teacher, train.drifted_read_in(teacher, x, drift, noise))[0]
            for _ in range(settings.passes)
        ]
    )
    spread = squared_error(draws, draws.mean(dim=0)).mean(dim=0)
    others = network.outputs(teacher, _masked(x, settings, noise)), network.outputs(student, x)
    gap = squared_error(labels, others[0]) + squared_error(labels, others[1])
    bins = x.shape[1] * x.shape[2]
    every, kept = (
        Sizes([n] * len(x), noise.device) for n in (bins, reliable_count(bins, cycle, settings))
    )
    uncertainty = z_scored(spread.flatten(1), every) + z_scored(gap.flatten(1), every)
    reliable = select(labels.flatten(1, 2), uncertainty, kept, settings.rank_decay)
    weights = torch.zeros_like(uncertainty).scatter(1, reliable.indices, reliable.weights)
    return labels, weights.view(*x.shape[:3], 1)


def _loss(
    model: Bundle,
    teacher: Layers,
    student: Layers,
    source: list[Tensor],
    target: tuple[Tensor, ...],
    generalises: bool,
    settings: Refining,
    noise: Streams,
) -> Tensor:
    (old, *known), (new, pseudo_labels, weights) = source, target
    seen = _masked(new, settings, noise) if generalises else new
    features = network.states(student, torch.cat([old, seen], dim=1))
    from_old, from_new = student.linear("out", features).chunk(2, dim=1)
    of_old, of_new, labels = (
        _spaced(each) for each in (*features.chunk(2, dim=1), torch.cat(known[::2], dim=3))
    )
    outputs = from_old.shape[3]  # UnSPC's errors are sums over them.
    on_source = outputs * train.error(model, from_old, known)
    if settings.consistency:
        on_source += settings.consistency * feature_label_consistency(of_old, labels)
    on_reliable = outputs * windows.weighted_error(from_new, pseudo_labels, weights)
    loss = settings.alpha * on_source + settings.beta * on_reliable
    if not generalises:
        return loss + settings.eta * mmd(of_old, of_new)
    if not settings.phi:
        return loss
    agreed = network.outputs(teacher, new).flatten(1, 2)
    return loss + settings.phi * mean_squared_error(from_new.flatten(1, 2), agreed)


def _spaced(values: Tensor) -> Tensor:
    """A few bins of each crop, for the losses that compare all pairs."""
    return network.warmed(values)[:, :, :: max(values.shape[2] // 8, 1)].flatten(1, 2)


def _masked(x: Tensor, settings: Refining, noise: Streams) -> Tensor:
    return x * (noise.uniform(x.shape[1], 1, x.shape[3]) >= settings.masked_share)
