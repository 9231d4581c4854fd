"""How a recording is cut into parts."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from driftline.settings import POSITIVE, Settings

PartName = Literal["calibration", "test"]
# Both others leak: trials dealt at random, or rest from between the scored trials.
Order = Literal["time", "random", "interleaved"]


@dataclass(frozen=True, kw_only=True)
class Window(Settings):
    """The stretch of each trial that is trained on and scored."""

    start: str = field(default="start_time", metadata={"alias": "from"})
    to: str | None = None  # With `length_ms` too, whichever comes first.
    offset_ms: float = 0.0
    length_ms: float | None = field(default=None, metadata=POSITIVE)
    keep: tuple[float, float] = (0.0, 1.0)

    def __post_init__(self) -> None:
        if not 0 <= self.keep[0] < self.keep[1] <= 1:
            raise ValueError("`keep` must be two rising shares between 0 and 1, as in [0.1, 0.9]")


@dataclass(frozen=True, kw_only=True)
class Split(Settings):
    calibration: float
    window: Window = Window()
    trials: dict[str, list[str]] = field(default_factory=dict)
    joined_trials: bool = False
    order: Order = "time"
    inner: bool = False  # The calibration part alone is split again, for tuning.
    online: bool = False  # Methods get every bin, and no trial marks.
    trial_marks: bool = False  # Online, they get those of the calibration part all the same.
    rate_hz: float | None = None  # of the clock to cut on, if not the recording's own


WHOLE = Split(calibration=0, online=True)  # as the rig reads a recording


@dataclass(frozen=True, kw_only=True)
class Rest(Settings):
    """The stretches that have these annotations, or a window of each trial."""

    annotations: tuple[str, ...] = ()
    window: Window | None = None
    interleaved: bool = False


@dataclass(frozen=True, kw_only=True)
class Target(Settings):
    """A series, or a class that a trial column holds."""

    series: str = ""
    derivative: bool = False
    column: str = ""
    classes: dict[str, str] = field(default_factory=dict)  # by the column's values, if renamed
    only: tuple[str, ...] = ()  # If any are listed, a trial with another value has no class.


def series_of(targets: Iterable[Target], only_differentiated: bool = False) -> tuple[str, ...]:
    wanted = (each for each in targets if each.derivative or not only_differentiated)
    return tuple(sorted({each.series for each in wanted} - {""}))


@dataclass(frozen=True, kw_only=True)
class Shots(Settings):
    """The earliest trials: this many of each class or, without classes, in all."""

    count: int
    of_each: Target | None = None
