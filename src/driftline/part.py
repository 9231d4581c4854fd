"""A stretch of one recording, as a method sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from driftline.bundle import Array, Bundle

Step = Callable[[Array], Array]  # It is given each bin in turn, and remembers the earlier ones.


@dataclass(frozen=True, kw_only=True)
class Part:
    """Continuous bins, raw unless the method's settings are `Filtered`.

    Spans are rows of (first bin, one past the last).
    """

    signal: Array  # (time, channel); meaningless outside the segments
    channels: tuple[str, ...]  # equal names on two days mean the same channel
    bin_s: float
    segments: Array  # (segment, 2): unbroken observed time; nothing may filter across an edge
    windows: Array  # (trial, 2): the bins that are trained on or scored
    has_trial_marks: bool = True  # Otherwise the windows are fixed chunks.
    labels: Array | None = None  # (time, output); NaN where unknown or withheld
    # For a class target, the labels have a column of 0 or 1 for each class. This is each
    # window's column, or -1.
    classes: Array | None = None
    # For a multi-task method, in place of those two: the part again, with each target's labels.
    targets: Mapping[str, "Part"] = field(default_factory=dict)
    rest: "Part | None" = None  # a source's resting stretches, for a method that adapts to rest

    @property
    def tasks(self) -> Mapping[str, "Part"]:
        """By the name that `Context.target` will give."""
        return dict(sorted(self.targets.items())) or {"": self}

    @property
    def valid(self) -> Array:
        return covered(self.segments, len(self.signal))

    @property
    def in_window(self) -> Array:
        return self.valid & covered(self.windows, len(self.signal))

    @property
    def labelled(self) -> Array:
        return self.in_window & np.isfinite(self.known_labels).all(axis=1)

    @property
    def known_labels(self) -> Array:
        if self.labels is None:
            raise PermissionError("This access class grants no labels.")
        return self.labels

    def to_bundle(self) -> Bundle:
        """All but the labels, which are stored apart so that they can be withheld."""
        return Bundle(
            {"signal": self.signal, "segments": self.segments, "windows": self.windows},
            {
                "channels": list(self.channels),
                "bin_s": self.bin_s,
                "has_trial_marks": self.has_trial_marks,
                "seconds": round(int(self.valid.sum()) * self.bin_s, 3),
            },
        )

    @classmethod
    def from_bundle(cls, signal: Bundle) -> "Part":
        return cls(
            signal=signal.arrays["signal"],
            channels=tuple(signal.info["channels"]),
            bin_s=signal.info["bin_s"],
            segments=signal.arrays["segments"],
            windows=signal.arrays["windows"],
            has_trial_marks=signal.info["has_trial_marks"],
        )

    def with_classes(self, of_windows: Sequence[str | None], names: Sequence[str]) -> "Part":
        """A window whose class is not among the names has no label."""
        classes = np.array([names.index(each) if each in names else -1 for each in of_windows])
        labels = np.full((len(self.signal), len(names)), np.nan, np.float32)
        for (start, stop), column in zip(self.windows, classes, strict=True):
            if column >= 0:
                labels[start:stop] = np.arange(len(names)) == column
        return replace(self, labels=labels, classes=classes)

    def window_means(self, values: Array) -> Array:
        """From (…, time, width) to (…, trial, width), over each window's observed bins."""
        valid = self.valid
        means = [values[..., a:b, :][..., valid[a:b], :].mean(axis=-2) for a, b in self.windows]
        return np.stack(means, axis=-2)


def bins_in(milliseconds: float, bin_s: float) -> int:
    return max(round(milliseconds / 1000 / bin_s), 2)


def check_bin(counts: Array, channels: Sequence[str]) -> None:
    if np.shape(counts) != (len(channels),) or not np.isfinite(counts).all():
        raise ValueError(f"Expected one bin of {len(channels)} finite values.")


def covered(spans: Array, length: int) -> Array:
    """Which of `length` bins lie in any span."""
    mask = np.zeros(length, dtype=bool)
    for start, stop in spans:
        mask[start:stop] = True
    return mask


def spans_of(mask: Array, cuts: Array | None = None) -> Array:
    """The runs of true bins, each cut before any bin index in `cuts`."""
    follows_on = np.r_[False, mask[1:] & mask[:-1], False]
    if cuts is not None:
        follows_on[cuts] = False
    starts = np.flatnonzero(mask & ~follows_on[:-1])
    stops = np.flatnonzero(mask & ~follows_on[1:]) + 1
    return np.stack([starts, stops], axis=1)
