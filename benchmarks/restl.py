"""ResTL's synthesis in chunks against one signal at a time, and EEGNet against its textbook order.

usage: OMP_NUM_THREADS=1 python benchmarks/restl.py

The signals are random, with a rhythm that tells the classes apart.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import torch
from measure import judge
from torch import nn

from driftline.context import Context
from driftline.methods.backbones.base import Shape
from driftline.methods.backbones.eegnet import FILTERS, MAPS, EEGNet
from driftline.methods.restl import Calibration, Disentangling
from driftline.methods.restl.adapt import synthesised
from driftline.methods.restl.model import Disentangled, fit
from driftline.part import Part

CONTEXT, RATE, LENGTH = Context(seeds=(0,)), 80, 240
CASES = [("eegnet", 64, 15, 2), ("eegnet", 22, 12, 4), ("conformer", 64, 6, 2)]


def person(seed: int, channels: int, classes: int, trials: int = 48) -> Part:
    rng, starts = np.random.default_rng(seed), LENGTH * np.arange(trials)
    spans, of_trials = np.column_stack([starts, starts + LENGTH]), np.arange(trials) % classes
    rest, signal = rng.normal(size=(2, trials, LENGTH, channels)).astype(np.float32)
    signal[np.arange(trials), :, of_trials] += np.sin(np.arange(LENGTH) * np.pi / 4)
    names = tuple(map(str, range(channels)))
    task, at_rest = (
        Part(signal=np.vstack(x), channels=names, bin_s=1 / RATE, segments=spans, windows=spans)
        for x in (signal, rest)
    )
    return replace(task, rest=at_rest).with_classes([*map(str, of_trials)], names[:classes])


def timed_synthesis(net: Disentangled, rest: torch.Tensor, settings: Calibration) -> tuple:
    start = time.process_time()
    made = synthesised(net, 0, rest, settings).signal
    return time.process_time() - start, made


def synthesis(backbone: str, channels: int, excerpts: int, classes: int) -> bool:
    *source, new = (person(seed, channels, classes) for seed in range(5))
    model = fit(source, Disentangling(backbone=backbone, epochs=10), CONTEXT)
    (net,) = model.network(CONTEXT)
    rest = model.rests(new.rest, "cpu")
    (alone, one), (chunked, other) = (
        timed_synthesis(net, rest[:excerpts], each)
        for each in (Calibration(chunk=1), Calibration())
    )
    print(f"\n{backbone}, {channels} channels, {excerpts} excerpts of rest, {classes} classes:")
    print(f"  {chunked:.1f} s against {alone:.1f} s")
    change = (other - rest[:excerpts].repeat_interleave(classes, dim=0)).std()
    return all(
        [
            judge("  time, as a share", chunked / alone, 0.5),
            judge(
                "  RMS difference, of the change made", 100 * (one - other).std() / change, 1, "%"
            ),
        ]
    )


def step_seconds(net: nn.Module, signal: torch.Tensor) -> float:
    times = []
    for _ in range(6):
        start = time.process_time()
        net(signal).sum().backward()
        times.append(time.process_time() - start)
    return float(np.median(times))


def reordering(rate: int) -> bool:
    shape = Shape(["channel"] * 64, 3 * rate, rate, 2)
    ours, textbook, kernel = EEGNet(shape), EEGNet(shape), shape.samples(125)
    textbook.stem[0] = nn.Sequential(
        nn.Unflatten(1, (1, -1)),
        nn.Conv2d(1, FILTERS, (1, kernel), padding=(0, kernel // 2), bias=False),
        nn.BatchNorm2d(FILTERS),
        nn.Conv2d(FILTERS, MAPS, (64, 1), groups=FILTERS, bias=False),
        nn.Flatten(1, 2),
    )
    signal = torch.randn(64, 64, shape.length)
    fast, slow = (step_seconds(net.train(), signal) for net in (ours, textbook))
    print(f"\nAn EEGNet step at {rate} Hz: {1000 * fast:.0f} ms against {1000 * slow:.0f} ms")
    return judge("  time, as a share", fast / slow, 0.5)


if __name__ == "__main__":
    sys.exit(not all([*(synthesis(*case) for case in CASES), *map(reordering, (80, 160))]))
