"""The training loop's counter, which keeps checkpoints and schedules the learning rate."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import ChainedScheduler, CosineAnnealingLR, LinearLR, LRScheduler

from driftline.bundle import Array
from driftline.context import Context
from driftline.nn import Generators
from driftline.training.optimiser import Adam

State = nn.Module | Adam | Generators | Tensor
Schedule = Callable[[Adam, int], LRScheduler]  # of an optimiser and the number of steps


def warm_up_cosine(optimiser: Adam, steps: int) -> LRScheduler:
    """A cosine from the optimiser's rate to zero, times a ramp over the first twentieth."""
    ramp = -(-steps // 20)
    rising = LinearLR(optimiser, 1 / ramp, total_iters=ramp - 1)
    return ChainedScheduler([rising, CosineAnnealingLR(optimiser, steps)])


def linear_decay(optimiser: Adam, steps: int) -> LRScheduler:
    return LinearLR(optimiser, 1, 0, steps)


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Weight decay and narrow kernels make numbers so small that a CPU slows down on them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def resumable(
    count: int,
    context: Context,
    *state: State,
    schedule: Schedule | None = None,
    unscheduled: Sequence[State] = (),
) -> Iterator[int]:
    """`range(count)`, going on from the last checkpoint to the bytes of an unbroken run.

    `state` is all that a step or an epoch changes. A `schedule` sets the rate of its optimisers,
    but not of those in `unscheduled`, which is further state.
    """
    if any(
        isinstance(each, torch.optim.Optimizer) and not isinstance(each, Adam) for each in state
    ):
        raise TypeError("Only driftline.training.Adam can be scheduled and resumed.")
    schedulers = [schedule(each, count) for each in state if schedule and isinstance(each, Adam)]
    state, checkpoints, first, loop = (*state, *unscheduled), context.checkpoints, 0, ""
    if checkpoints:
        checkpoints.loops += 1
        if (loop := f"loop {checkpoints.loops}") in checkpoints.states:
            first = checkpoints.states[loop].item()
            _restore(state, checkpoints.states, loop)
    with flushed_denormals():
        for step in range(count):
            if step >= first:
                yield step
            for scheduler in schedulers:
                scheduler.step()
            if not checkpoints or step < first:
                continue
            is_due = time.monotonic() - checkpoints.saved_at >= checkpoints.every_seconds
            if is_due or step + 1 == count:  # A later loop's checkpoint must not redo this loop.
                checkpoints.states |= _saved(state, loop) | {loop: np.array([step + 1])}
            if is_due:
                checkpoints.save(checkpoints.states)
                checkpoints.saved_at = time.monotonic()


def _tensors(each: State) -> Mapping[str, Tensor]:
    return {"": each.detach()} if isinstance(each, Tensor) else each.state_dict()


def _saved(state: Sequence[State], loop: str) -> dict[str, Array]:
    return {
        f"{loop}/{index}/{name}": tensor.to("cpu", copy=True).numpy()
        for index, each in enumerate(state)
        for name, tensor in _tensors(each).items()
    }


def _restore(state: Sequence[State], saved: Mapping[str, Array], loop: str) -> None:
    for index, each in enumerate(state):
        own = {
            name: torch.tensor(saved[f"{loop}/{index}/{name}"]).view(tensor.shape)
            for name, tensor in _tensors(each).items()
        }
        if isinstance(each, Tensor):
            each.detach().copy_(own[""])
        else:
            each.load_state_dict(own)
