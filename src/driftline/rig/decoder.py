"""A decoder in use."""

import pkgutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from driftline.bundle import Array, Bundle
from driftline.methods.registry import load_method
from driftline.part import Part
from driftline.rig.file import DecoderFile
from driftline.training.context import Context

LARGEST = 1e12  # A value beyond this is a fault, and its square would overflow.


class Decoder:
    """`step` takes one bin in the order of `channels`, and gives values in that of `outputs`."""

    def __init__(self, file: DecoderFile) -> None:
        self._file, self._method = file, load_method(file.method)
        self.method: str = file.method
        self.channels: tuple[str, ...] = tuple(file.signal["channels"])
        self.bin_s: float = file.signal["bin_s"]
        self.outputs = file.output_names
        self._usual = file.today.arrays["means"]
        self.reset()

    def reset(self) -> None:
        """Forget all earlier bins, as after a gap."""
        stream = pkgutil.resolve_name(str(self._method.stream))
        self._steps = [
            stream(model, self.channels, self.bin_s, context) for model, context in self._models()
        ]

    def step(self, counts: ArrayLike) -> Array:
        """A value that is NaN or infinite counts as its channel's mean."""
        values = np.asarray(counts, dtype=np.float64)
        if values.shape != self._usual.shape:
            found = len(values) if values.ndim == 1 else f"an array of shape {values.shape}"
            raise ValueError(f"Expected one bin of {len(self.channels)} channels, but got {found}.")
        values = np.where(np.abs(values) < LARGEST, values, self._usual).astype(np.float32)
        return np.concatenate([step(values)[0] for step in self._steps])

    def decoded(self, part: Part) -> Array:
        """(time, output), as `step` gives it from the start of each segment; NaN between them."""
        predict = pkgutil.resolve_name(str(self._method.predict))
        outputs = np.hstack([predict(model, part, context)[0] for model, context in self._models()])
        return np.where(part.valid[:, None], outputs, np.nan)

    def _models(self) -> Sequence[tuple[Bundle, Context]]:
        file, seeds = self._file, (self._file.seed,)
        if file.multi_task:
            return [
                (file.today.inner("all"), Context(seeds=seeds, target=t)) for t in file.target_names
            ]
        return [(file.today.inner(str(i)), Context(seeds=seeds)) for i in range(len(file.targets))]


def load(path: Path | str) -> Decoder:
    return Decoder(DecoderFile.load(Path(path)))
