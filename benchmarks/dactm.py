"""The tick loop beside plain ones, the gain from stacking seeds, and the time to decode a trial.

usage: OMP_NUM_THREADS=1 python benchmarks/dactm.py

The counts are random, as no time depends on their values.
"""

import sys
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from measure import judge
from orthoschema import random_day
from torch import Tensor, nn
from torch.nn import functional

from driftline.context import Context
from driftline.methods.ctm import machine
from driftline.methods.dactm import DactmSettings
from driftline.methods.dactm.model import DactmModel
from driftline.methods.sdactm import SpikingSettings
from driftline.methods.sdactm import train as spiking
from driftline.nn import Generators

BINS, CLASSES, SEEDS = 20, 8, 5
SIZES = {  # settings and channels
    "default size": (DactmSettings(), 96),
    "ten times the channels": (DactmSettings(), 960),
    "the paper's size": (DactmSettings(neurons=128, width=128, pairs=128, ticks=10, trials=96), 96),
}


class PlainLoop(nn.Module):
    """Attention projects its keys and values at each tick, as torch's own layer does."""

    def __init__(self, settings: DactmSettings, batched_neurons: bool) -> None:
        super().__init__()
        self.settings, self.batched_neurons = settings, batched_neurons
        neurons, width, hidden = settings.neurons, settings.width, machine.NEURON_WIDTH
        self.query = nn.Linear(settings.pairs, width)
        self.attention = nn.MultiheadAttention(width, machine.HEADS, batch_first=True)
        self.synapse = nn.Sequential(
            nn.Linear(width + neurons, 2 * neurons), nn.GLU(), nn.LayerNorm(neurons)
        )
        self.first = nn.Parameter(0.1 * torch.randn(neurons, settings.memory, 2 * hidden))
        self.second = nn.Parameter(0.1 * torch.randn(neurons, hidden, 2))
        self.decays = nn.Parameter(torch.zeros(2, settings.pairs))
        self.pairs = torch.randint(neurons, (2, 2, settings.pairs))

    def forward(self, tokens: Tensor) -> Tensor:
        z = torch.full((len(tokens), self.settings.neurons), 0.1)
        history, found = z[..., None].expand(-1, -1, self.settings.memory), []
        a, b = z[:, self.pairs].prod(dim=1), torch.ones_like(self.decays)
        for _ in range(self.settings.ticks):
            query = self.query((a / b.sqrt())[:, :1])
            attended = self.attention(query, tokens, tokens, need_weights=False)[0][:, 0]
            drive = self.synapse(torch.cat([attended, z], dim=1))
            history = torch.cat([history[..., 1:], drive[..., None]], dim=2)
            z, kept = self.neurons(history), (-self.decays).exp()
            a, b = kept * a + z[:, self.pairs[0]] * z[:, self.pairs[1]], kept * b + 1
            found.append((a / b.sqrt())[:, 1])
        return torch.stack(found)

    def neurons(self, history: Tensor) -> Tensor:
        if self.batched_neurons:
            hidden = functional.glu(torch.einsum("bdm,dmh->bdh", history, self.first))
            return functional.glu(torch.einsum("bdm,dmh->bdh", hidden, self.second))[..., 0]
        each = zip(history.unbind(dim=1), self.first, self.second, strict=True)
        return torch.cat([functional.glu(functional.glu(x @ v) @ w) for x, v, w in each], dim=1)


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * sorted(timeit.repeat(work, number=1, repeat=15))[7]


def our_loop(settings: DactmSettings, seeds: int) -> float:
    rng, mask = Generators(range(seeds), "cpu", ""), torch.ones(seeds, settings.trials, BINS, 1)
    loop = machine.ThoughtMachine(settings, CLASSES, rng).eval()
    loop.embed = nn.Identity()  # The plain loop has none.
    tokens = torch.randn(seeds, settings.trials, BINS, settings.width, requires_grad=True)
    return milliseconds(lambda: loop(tokens, mask).synchrony.sum().backward()) / seeds


def plain_loop(settings: DactmSettings, batched_neurons: bool) -> float:
    loop = PlainLoop(settings, batched_neurons)
    tokens = torch.randn(settings.trials, BINS, settings.width, requires_grad=True)
    return milliseconds(lambda: loop(tokens).sum().backward())


def main() -> bool:
    met, context = [], Context(seeds=(0,))
    for name, (settings, channels) in SIZES.items():
        print(f"\n{name}. The tick loop, forward and backward, in ms for a seed:")
        print(f"  a neuron at a time: {plain_loop(settings, False):.1f}")
        print(f"  neurons in one product: {plain_loop(settings, True):.1f}")
        print(
            f"  ours: {our_loop(settings, 1):.1f}; {SEEDS} seeds: {our_loop(settings, SEEDS):.1f}"
        )
        source = [random_day("a", channels, BINS).targets["direction"]]
        trial = random_day("a", channels, BINS, trials=1).targets["direction"]
        analog = DactmModel.fit(source, replace(settings, steps=2), context)
        hybrid = spiking.fit(analog, source, SpikingSettings(spiking_steps=2), context)
        for method, model in ("dactm", analog), ("sdactm", hybrid):
            taken = milliseconds(partial(model.classify, trial, context))
            met.append(judge(f"  {method} decodes a trial", taken, 10, " ms"))
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
