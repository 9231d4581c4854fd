"""What a file holds, whatever its format. Large arrays stay on disk until they are asked for."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from driftline.bundle import Array
from driftline.recordings.settings import Match

SPIKES = "units"  # the name by which a study asks for spike times
FASTEST_HZ = 2050.0  # A faster series is raw voltage. Spike-band power comes at up to 2 kHz.

Faults = Counter[str]  # how many of each thing were lost or mended, as in "bins in gaps"


class Header(NamedTuple):
    """Enough to sort a file into a day."""

    start: datetime
    subject: str


@dataclass(frozen=True, kw_only=True)
class Series:
    data: Any  # an array, or a file's dataset, with samples along its first axis
    times: Callable[[], Array]  # seconds, as stored
    rate: float  # Hz, roughly
    unit: str = ""
    gain: Any = 1.0
    offset: float = 0.0
    electrodes: Sequence[str] | None = None  # one for each column
    column_names: Sequence[str] = ()  # where they must agree between days
    is_waveform: bool = False  # such as EEG, which keeps its sampling rate

    @property
    def columns(self) -> int:
        return int(np.prod(self.data.shape[1:]))

    def values(self, rows: slice = slice(None)) -> Array:
        """As (sample, column), in the series' unit."""
        values = np.asarray(self.data[rows]).reshape(-1, self.columns)
        if np.any(self.gain != 1) or self.offset != 0:
            return values * np.asarray(self.gain, np.float64) + np.float64(self.offset)
        return values


@dataclass(frozen=True, kw_only=True)
class Spikes:
    units: int
    train: Callable[[int], Array]  # one unit's times in seconds, in any order
    electrodes: Sequence[str] | None = None  # one for each unit
    observed: Sequence[Array] = ()  # each unit's rows of (start, stop); none if it does not say


@dataclass(frozen=True, kw_only=True)
class Contents:
    session: str  # tells this file's sorted units from those of other files
    start: str = ""  # Files that share this may share a clock.
    description: str = ""
    signals: Sequence[str]  # the series and tables of spike times that could be the signal
    series: Mapping[str, Callable[[], Series]]  # by path
    spikes: Mapping[str, Callable[[], Spikes]] = field(default_factory=dict)  # by path
    trials: Mapping[str, Array] = field(default_factory=dict)
    invalid: Array = field(default_factory=lambda: np.empty((0, 2)))  # rows of (start, stop)
    unscored: Array = field(default_factory=lambda: np.empty((0, 2)))
    match: Match | None = None  # where the format settles how channels correspond
    # By array: whether a column has `named` its electrodes and, if their names only count the
    # table's `rows`, the first and how many.
    numbering: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    is_benchmark: bool = False  # Its own loader keeps every bin and label, so nothing is screened.
    simulated: bool = False
    faults: Faults = field(default_factory=Faults)
