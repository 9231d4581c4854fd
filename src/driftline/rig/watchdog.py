"""Noticing, within half a second, that the signal is gone or is not what the decoder expects."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from driftline.bundle import Array
from driftline.recordings.magnitude import OTHER_UNITS, bin_magnitudes, in_other_units

PATIENCE_S = 0.4  # A burst, or a chance silence, is shorter.
BLANK_SHARE = 0.1  # of the channels that are usually active; an open input still picks up noise
BACK_WITHIN = OTHER_UNITS / 2  # Nearer than the limit, so that the status does not flicker there.

Signal = Literal["ok", "absent", "out of range"]


@dataclass(frozen=True)
class Status:
    signal: Signal = "ok"

    @property
    def ok(self) -> bool:
        return self.signal == "ok"


class Watchdog:
    def __init__(self, usual: Mapping[str, Any]) -> None:
        """`usual` describes the signal that the decoder was last fitted on or adapted to."""
        self.status = Status()
        self._magnitude, self._fewest = usual["magnitude"], BLANK_SHARE * usual["active"]
        self._patience = max(int(PATIENCE_S / usual["bin_s"] + 1e-6), 1)
        self._last, self._doubts = np.zeros((1, len(usual["channels"])), np.float32), 0

    def watch(self, bins: Array) -> tuple[list[bool], list[bool]]:
        """For each of (time, channel), with 0 for NaN: whether to decode it, and to trust it."""
        active, magnitudes = bin_magnitudes(bins)
        is_frozen = (bins == np.concatenate([self._last, bins[:-1]])).all(axis=1)
        self._last = bins[-1:]
        decoded, sound = [], []
        for count, magnitude, frozen in zip(
            active.tolist(), magnitudes.tolist(), is_frozen.tolist(), strict=True
        ):
            signal = "absent" if frozen or count <= self._fewest else self._range_of(magnitude)
            self._doubts = 0 if signal == "ok" else self._doubts + 1
            self.status = Status(signal if self._doubts >= self._patience else "ok")
            decoded.append(self.status.ok)
            sound.append(not self._doubts)
        return decoded, sound

    def _range_of(self, magnitude: float) -> Signal:
        limit = BACK_WITHIN if self.status.signal == "out of range" else OTHER_UNITS
        return "out of range" if in_other_units(magnitude, self._magnitude, limit) else "ok"
