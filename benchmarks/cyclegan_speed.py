"""One Cycle-GAN aligner beside a plain PyTorch loop with the same sizes and steps, on one thread.

usage: python benchmarks/cyclegan_speed.py

The rates are random, at the size of a wrist recording. The time does not depend on their values.
"""

import sys
import time

import numpy as np
import torch
from measure import judge
from torch import nn
from torch.nn.functional import l1_loss, mse_loss

from driftline.context import Context
from driftline.methods.cyclegan import AlignerSettings
from driftline.methods.cyclegan.adapt import align
from driftline.part import Part

BINS, CHANNELS, SEEDS, EPOCHS = 2400, 96, 5, 40
SETTINGS = AlignerSettings(epochs=EPOCHS)


def day(seed: int) -> Part:
    counts, whole = (
        np.random.default_rng(seed).poisson(0.5, (BINS, CHANNELS)),
        np.array([[0, BINS]]),
    )
    names = tuple(map(str, range(CHANNELS)))
    return Part(signal=counts, channels=names, bin_s=0.05, segments=whole, windows=whole)


def network(outputs: int, *last: nn.Module) -> nn.Module:
    hidden = [[nn.Linear(CHANNELS, CHANNELS), nn.Dropout(0.2), nn.ReLU()] for _ in range(2)]
    return nn.Sequential(*hidden[0], *hidden[1], nn.Linear(CHANNELS, outputs), *last)


def plain() -> None:
    data = [torch.tensor(day(seed).signal, dtype=torch.float32) for seed in (0, 1)]
    g, d = [network(CHANNELS, nn.ReLU()) for _ in data], [network(1) for _ in data]
    generating = torch.optim.Adam([*g[0].parameters(), *g[1].parameters()], 1e-3)
    judging = [torch.optim.Adam(each.parameters(), 1e-2) for each in d]
    ones = torch.ones(SETTINGS.batch, 1)
    for _ in range(EPOCHS):
        epochs = [each[torch.randperm(BINS)].split(SETTINGS.batch)[:-1] for each in data]
        for real in zip(*epochs, strict=True):
            fake = [g[i](real[1 - i]) for i in (0, 1)]
            generating.zero_grad()
            sum(
                mse_loss(d[i](fake[i]), ones)
                + 5 * l1_loss(g[1 - i](fake[i]), real[1 - i])
                + 5 * l1_loss(g[i](real[i]), real[i])
                for i in (0, 1)
            ).backward()
            generating.step()
            for i in (0, 1):
                judging[i].zero_grad()
                on_fake = mse_loss(d[i](fake[i].detach()), 0 * ones)
                ((mse_loss(d[i](real[i]), ones) + on_fake) / 2).backward()
                judging[i].step()


def ours() -> None:
    align(day(1), SETTINGS, Context(seeds=tuple(range(SEEDS)), source=(day(0),)))


def seconds(work, seeds: int) -> float:
    """For one seed and the full 400 epochs, from the quickest of three."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) / seeds * AlignerSettings().epochs / EPOCHS


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    theirs, mine = seconds(plain, 1), seconds(ours, SEEDS)
    print(f"{mine:.1f} CPU seconds a seed and day, against {theirs:.1f}")
    sys.exit(not judge("ratio", mine / theirs, 0.5))
