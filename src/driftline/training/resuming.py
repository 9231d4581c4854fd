"""A loop over epochs that goes on from its last checkpoint, to the bytes of an unbroken run."""

import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from driftline.training.context import Context
from driftline.training.streams import Streams


def epochs(
    count: int, context: Context, streams: Streams, state: Sequence[Tensor]
) -> Iterator[int]:
    """`state` is every tensor that an epoch leaves changed. Each must be changed in place."""
    if not (checkpoints := context.checkpoints):
        yield from range(count)
        return
    checkpoints.loops += 1
    states, loop = checkpoints.states, f"loop {checkpoints.loops}"
    tensors = {f"{loop}, tensor {i}": tensor.detach() for i, tensor in enumerate(state)}
    generators = {f"{loop}, stream {i}": each for i, each in enumerate(streams.generators)}
    if loop in states:
        for name, tensor in tensors.items():
            tensor.copy_(torch.tensor(states[name]).view_as(tensor))
        for name, generator in generators.items():
            generator.set_state(torch.tensor(states[name]))

    for epoch in range(states[loop].item() if loop in states else 0, count):
        yield epoch
        due = time.monotonic() - checkpoints.saved_at >= checkpoints.every_seconds
        if due or epoch + 1 == count:  # A later loop's checkpoint must not redo this loop.
            states[loop] = np.array([epoch + 1])
            states |= {
                name: tensor.to("cpu", copy=True).numpy() for name, tensor in tensors.items()
            }
            states |= {name: each.get_state().numpy() for name, each in generators.items()}
        if due:
            checkpoints.save(states)
            checkpoints.saved_at = time.monotonic()
