"""What a method is told besides its data and settings."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from driftline.bundle import Array
from driftline.part import Part


@dataclass
class Checkpoints:
    """The state of one call's training loops, kept for a call that is stopped and made again."""

    states: dict[str, Array]
    save: Callable[[dict[str, Array]], None]
    every_seconds: float
    loops: int = 0  # begun so far
    saved_at: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, kw_only=True)
class Context:
    seeds: tuple[int, ...]
    device: str = "cpu"
    source: tuple[Part, ...] = ()  # the labelled source days, for a stage that asks for them
    target: str = ""  # the one that a multi-task model is asked for
    checkpoints: Checkpoints | None = None  # for `training.loop.resumable`
