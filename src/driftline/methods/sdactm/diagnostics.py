"""What the spiking branches do on a day."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from driftline.methods.interface import Array, Context, Part
from driftline.methods.sdactm.model import SpikingModel
from driftline.training import PaddedTrials


def spike_rates(model: SpikingModel, part: Part, context: Context) -> dict[str, Array]:
    """Each branch's spikes for a neuron and timestep, and the size of its gate."""
    network: Any = model.network(context)
    calls, by_trial = defaultdict[str, list[Tensor]](list), defaultdict[str, list[Tensor]](list)
    for name, read_out in network.read_outs.items():
        read_out.linear.register_forward_pre_hook(lambda _, x, name=name: calls[name].append(x[0]))
    for x, mask in PaddedTrials.of(part, model.longest).batches(model.inputs(part), context):
        calls.clear()
        network(x, mask)
        for name, rates in calls.items():
            means = torch.stack(rates).mean(dim=(0, -1))
            if name in ("stem", "keys_values"):  # These fire in the padding too.
                means = (means[:, :, : x.shape[2]] * (mask[..., 0] / mask.sum(dim=2))).sum(dim=2)
            by_trial[name].append(means.view(*x.shape[:2], -1).mean(dim=2))
    found = {f"{name} spike rate": torch.cat(a, 1).mean(dim=1) for name, a in by_trial.items()}
    found |= {f"{name} gate": a.gate.alpha.tanh().abs() for name, a in network.read_outs.items()}
    return {name: each.cpu().numpy() for name, each in found.items()}
