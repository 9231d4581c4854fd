"""The warm start, and what the spiking branches do on a day."""

from collections.abc import Sequence

import torch
from torch import Tensor

from driftline.bundle import Array, Bundle
from driftline.methods.dactm import train as analog
from driftline.methods.sdactm import SpikingSettings
from driftline.methods.sdactm.network import BRANCHES, Network, add_branches
from driftline.part import Part
from driftline.training import classifier
from driftline.training.context import Context
from driftline.training.layers import Layers
from driftline.training.pieces import Pieces
from driftline.training.settings import TrialBatches, TrialTraining
from driftline.training.streams import Streams


def fit(
    model: Bundle, source: Sequence[Part], settings: SpikingSettings, context: Context
) -> Bundle:
    layers = Layers.from_bundle(model, context.device)
    streams = Streams(context.seeds, context.device, "spiking")
    add_branches(layers, classifier.sizes_of(model)[0], streams)
    network = Network(layers, model.info["ticks"], settings.dropout, streams)
    shared = {key: getattr(settings, key) for key in vars(TrialBatches())}
    budget = TrialTraining(**shared, steps=settings.spiking_steps, peak_rate=settings.spiking_rate)
    return classifier.trained(model, layers, network, source, budget, context, streams, analog.loss)


def classify(model: Bundle, part: Part, context: Context) -> Array:
    return analog.classify(model, part, context, Network)


@torch.no_grad()
def probe(model: Bundle, part: Part, context: Context) -> dict[str, Array]:
    """Each branch's spikes for a neuron and timestep, and the size of its gate."""
    layers, pieces = (
        Layers.from_bundle(model, context.device),
        Pieces.of(part, model.info["longest"]),
    )
    by_trial: dict[str, list[Tensor]] = {name: [] for name in BRANCHES}
    for x, inside in classifier.batches(model, pieces, context):
        network = Network(layers, model.info["ticks"], rates=(rates := dict[str, list[Tensor]]()))
        network(x, inside)
        shares = inside[..., 0] / inside.sum(dim=2)
        for name, calls in rates.items():
            means = torch.stack(calls).mean(dim=(0, -1))
            # These fire in the padding too, which nothing reads.
            if name in ("stem", "keys_values"):
                means = (means[:, :, : x.shape[2]] * shares).sum(dim=2)
            by_trial[name].append(means.view(*x.shape[:2], -1).mean(dim=2))
    found = {
        f"{name} spike rate": torch.cat(each, 1).mean(dim=1) for name, each in by_trial.items()
    }
    found |= {f"{name} gate": layers[f"spiking.{name}.gate"].tanh().abs() for name in BRANCHES}
    return {name: each.cpu().numpy() for name, each in found.items()}
