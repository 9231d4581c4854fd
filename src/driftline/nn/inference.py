"""Running a trained network over NumPy bins: each alone, with a state, or in a sliding window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from driftline.bundle import Array
from driftline.context import Context
from driftline.nn.generators import Generators
from driftline.part import Part, Step

BINS_AT_ONCE = 4096
VALUES_AT_ONCE = 1 << 18
# From (seed, crop, bin, channel) and a state, if any, to (seed, crop, bin, output) and the next.
Recurrent = Callable[[Tensor, Tensor | None], tuple[Tensor, Tensor]]


def bin_by_bin(network: Callable[[Tensor], Tensor], inputs: Array, context: Context) -> Array:
    """Every seed's outputs (seed, time, width) for the same inputs (time, width)."""
    chunks = torch.tensor(inputs, device=context.device).split(BINS_AT_ONCE)
    outputs = [network(chunk.expand(len(context.seeds), -1, -1)).cpu().numpy() for chunk in chunks]
    return np.concatenate(outputs, axis=1)


def carrying_state(network: Recurrent, rng: Generators) -> Step:
    """Feeds a recurrent network its next bins ([seed,] time, channel), for (seed, time, output)."""
    state = None

    @torch.no_grad()
    def advance(inputs: Array) -> Array:
        nonlocal state
        x = torch.tensor(inputs, device=rng.device).expand(rng.members, -1, -1)
        outputs, state = network(x[:, None], state)
        return outputs[:, 0].cpu().numpy()

    return advance


def over_segments(network: Recurrent, inputs: Array, part: Part, rng: Generators) -> Array:
    """A recurrent network's outputs, from a zero state at the start of each segment."""
    outputs = []
    for start, stop in part.segments:
        advance = carrying_state(network, rng)
        for first in range(start, stop, BINS_AT_ONCE):
            outputs.append(advance(inputs[..., first : min(first + BINS_AT_ONCE, stop), :]))
    return _in_time(outputs, part)


@dataclass(frozen=True)
class SlidingWindow:
    """Applies a network to the last `length` bins, with zeros before a segment's first.

    It takes (seed, window, bin, channel) to (seed, window, bin, output), for the last `hop` bins.
    If that is over one, it must itself be causal.
    """

    network: Callable[[Tensor], Tensor]
    length: int
    context: Context
    hop: int = 1

    def decode(self, inputs: Array, part: Part) -> Array:
        """From (time, channel) to (seed, time, output)."""
        seeds, outputs = len(self.context.seeds), []
        at_once = max(VALUES_AT_ONCE // (self.length * inputs.shape[1] * seeds), 1)
        for start, stop in part.segments:
            padding = (self.length - self.hop, -(stop - start) % self.hop)
            x = torch.tensor(
                np.pad(inputs[start:stop], (padding, (0, 0))), device=self.context.device
            )
            windows = x.unfold(0, self.length, self.hop).mT.split(at_once)
            outputs.append(np.concatenate([*map(self._apply, windows)], 1)[:, : stop - start])
        return _in_time(outputs, part)

    def stream(self) -> Step:
        """From each bin (channel,) to (seed, output)."""
        window, seen = np.zeros(0), 0

        def step(inputs: Array) -> Array:
            nonlocal window, seen
            if not seen:
                window = np.zeros((self.length, len(inputs)), np.float32)
            if not (place := seen % self.hop):
                window = np.roll(window, -self.hop, axis=0)
            window[place - self.hop], seen = inputs, seen + 1
            return self._apply(torch.tensor(window[None], device=self.context.device))[:, place]

        return step

    @torch.no_grad()
    def _apply(self, windows: Tensor) -> Array:
        outputs = self.network(windows.expand(len(self.context.seeds), -1, -1, -1))
        return outputs.flatten(1, 2).cpu().numpy()


def _in_time(observed: list[Array], part: Part) -> Array:
    """The segments' outputs, with zeros between them."""
    outputs = np.zeros((len(observed[0]), len(part.signal), observed[0].shape[2]), np.float32)
    outputs[:, part.valid] = np.concatenate(observed, axis=1)
    return outputs
