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
DENSE = 8  # With this many channels active in a usual bin, no bin is blank by chance.

Signal = Literal["ok", "absent", "out of range"]


@dataclass(frozen=True)
class Status:
    signal: Signal = "ok"

    @property
    def ok(self) -> bool:
        return self.signal == "ok"


def ranges_of(samples: Array) -> Array:
    """The (lowest, highest) usual value of each channel. A flat one may take any."""
    low, high = np.quantile(samples.astype(np.float32), [0.001, 0.999], axis=0)
    return np.where(high > low, [low, high], [[-np.inf], [np.inf]]).astype(np.float32)


class Watchdog:
    def __init__(self, usual: Mapping[str, Any], ranges: Array) -> None:
        """Both describe the signal that the decoder was last fitted on or adapted to."""
        self.status = Status()
        self._magnitude, self._fewest = usual["magnitude"], BLANK_SHARE * usual["active"]
        self._low, self._high = ranges
        self._most_outside = max(np.isfinite(self._low).sum() / 2, DENSE)
        self._patience = max(int(PATIENCE_S / usual["bin_s"] + 1e-6), 1)
        # An open input picks up a stray artefact now and then, and that is no recovery.
        self._to_recover = 2 if usual["active"] >= DENSE else 1
        self._last = np.zeros((1, len(usual["channels"])), np.float32)
        self._doubts, self._sound = 0, self._to_recover

    def watch(self, bins: Array) -> tuple[list[Signal], list[bool]]:
        """For each of (time, channel), with 0 for NaN: the status, and whether to trust it."""
        active, magnitudes = bin_magnitudes(bins)
        is_frozen = (bins == np.concatenate([self._last, bins[:-1]])).all(axis=1)
        is_absent = is_frozen | (active <= self._fewest)
        is_outside = ((bins < self._low) | (bins > self._high)).sum(axis=1) > self._most_outside
        self._last = bins[-1:]
        signals, sound = [], []
        for absent, outside, magnitude in zip(
            is_absent.tolist(), is_outside.tolist(), magnitudes.tolist(), strict=True
        ):
            self._note(
                "absent" if absent else "out of range" if outside else self._range_of(magnitude)
            )
            signals.append(self.status.signal)
            sound.append(not self._doubts)
        return signals, sound

    def _note(self, signal: Signal) -> None:
        self._sound = self._sound + 1 if signal == "ok" else 0
        if self._sound >= self._to_recover:
            self._doubts, self.status = 0, Status()
        elif signal != "ok":
            self._doubts += 1
            if self._doubts >= self._patience:
                self.status = Status(signal)

    def _range_of(self, magnitude: float) -> Signal:
        limit = BACK_WITHIN if self.status.signal == "out of range" else OTHER_UNITS
        return "out of range" if in_other_units(magnitude, self._magnitude, limit) else "ok"
