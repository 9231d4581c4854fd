"""A decoder in use."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from driftline.bundle import Array
from driftline.context import Context
from driftline.dead_channels import DeadChannels, Gate, gated
from driftline.methods.registry import load_method
from driftline.models.storage import from_bundle
from driftline.part import Part, spans_of
from driftline.recordings.channels import shown
from driftline.rig.file import DecoderFile
from driftline.rig.watchdog import Status, Watchdog

LARGEST = 1e12  # A value beyond this is a fault, and its square would overflow.


class Decoder:
    """`step` takes one bin in the order of `channels`, and gives values in that of `outputs`."""

    def __init__(self, file: DecoderFile) -> None:
        self._file, self._models = file, _models_in(file)
        self._identities: tuple[str, ...] = tuple(file.signal["channels"])
        self.method: str = file.method
        self.channels: tuple[str, ...] = tuple(shown(self._identities))
        self.bin_s: float = file.signal["bin_s"]
        self.outputs = file.output_names
        self._usual = file.today.arrays["means"].astype(np.float32)
        self._dead = DeadChannels.from_bundle(file.today.inner("dead"))
        self._is_rate = np.array(file.is_rate)
        self._start_afresh()
        self._neutral = self._advance(self._usual)  # held if the signal is lost from the start
        self.reset()

    @property
    def status(self) -> Status:
        """As of the last `step`."""
        return self._watchdog.status

    def reset(self) -> None:
        """Forget all earlier bins, as after a gap."""
        self._watchdog, self._last_sound = self._new_watchdog(), self._neutral
        self._start_afresh()

    def step(self, counts: ArrayLike) -> Array:
        """A value that is NaN or infinite counts as its channel's mean.

        While `status` is not ok, velocities are zero and other outputs hold.
        """
        values = np.asarray(counts, dtype=np.float64)
        if values.shape != self._usual.shape:
            found = len(values) if values.ndim == 1 else f"an array of shape {values.shape}"
            raise ValueError(f"Expected one bin of {len(self.channels)} channels, but got {found}.")
        is_known, was_ok = np.abs(values) < LARGEST, self.status.ok
        values = np.where(is_known, values, 0).astype(np.float32)
        _, (is_sound,) = self._watchdog.watch(values[None])
        if not self.status.ok:
            return self._stopped(self._last_sound)
        if not was_ok:
            self._start_afresh()
        outputs = self._advance(np.where(is_known, values, self._usual))
        if is_sound:
            self._last_sound = outputs.copy()
        return outputs

    def decoded(self, part: Part) -> tuple[Array, Array]:
        """As `step` gives it from the start of each segment, with NaN between them.

        That is (time, output), and each bin's `status.signal`, which is empty between them.
        """
        signal = part.signal[:, [part.channels.index(name) for name in self._identities]]
        statuses, is_sound = np.full(len(signal), "", object), np.zeros(len(signal), dtype=bool)
        for start, stop in part.segments:
            watched = self._new_watchdog().watch(signal[start:stop])
            statuses[start:stop], is_sound[start:stop] = watched
        is_decoded = statuses == "ok"
        segments = spans_of(is_decoded, cuts=part.segments[:, 0])
        outputs = self.unwatched(
            replace(part, signal=signal, channels=self._identities, segments=segments)
        )
        is_stopped = part.valid & ~is_decoded
        for start, stop in spans_of(is_stopped, cuts=part.segments[:, 0]):
            first = part.segments[np.searchsorted(part.segments[:, 1], start, side="right"), 0]
            sound = first + np.flatnonzero(is_sound[first:start])
            outputs[start:stop] = self._stopped(outputs[sound[-1]] if len(sound) else self._neutral)
        return outputs, statuses

    def unwatched(self, part: Part) -> Array:
        """(time, output), as a study gives it; NaN between the segments."""
        part = gated(part, self._dead)
        outputs = np.hstack([model.predict(part, context)[0] for model, context in self._models])
        return np.where(part.valid[:, None], outputs, np.nan)

    def _new_watchdog(self) -> Watchdog:
        return Watchdog(self._file.signal, self._file.today.arrays["ranges"])

    def _stopped(self, last_sound: Array) -> Array:
        return np.where(self._is_rate, 0, last_sound)

    def _start_afresh(self) -> None:
        self._gate = Gate(self._dead, self._identities, self.bin_s)
        self._steps = [
            model.stream(self._identities, self.bin_s, context) for model, context in self._models
        ]

    def _advance(self, values: Array) -> Array:
        values = self._gate(values[None])[0]
        return np.concatenate([step(values)[0] for step in self._steps])


def _models_in(file: DecoderFile) -> list[tuple[Any, Context]]:
    """Each target's."""
    kind, found = load_method(file.method).model, []
    for index, name in enumerate(file.target_names):
        key, target = ("all", name) if file.multi_task else (str(index), "")
        context = Context(seeds=(file.seed,), target=target)
        found.append((from_bundle(kind, file.today.inner(key)), context))
    return found


def load(path: Path | str) -> Decoder:
    return Decoder(DecoderFile.load(Path(path)))
