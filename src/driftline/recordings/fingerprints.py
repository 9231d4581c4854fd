"""Telling that two files hold a stretch of the same recording, however each was saved."""

from collections.abc import Sequence

import numpy as np

from driftline.bundle import Array

DOUBLINGS = 5  # A window is 32 peaks, which do not repeat by chance.
MOST_KEPT = 1 << 14
STEPS_IN_AN_OCTAVE = 31.7  # Not whole, so that no ratio of small counts lies on a step.
SHARE_OF_CHANNELS = 0.25  # One channel may carry a stimulus or a clock, alike on every day.
SKETCH_BINS, SKETCH_POINTS, SKETCH_CHANNELS, FEWEST_CHANNELS = 8, 256, 32, 8
SAME_NOISE = 0.25  # Different days stay under 0, and a copy that is a bin late reaches 0.5.
NONE = np.zeros((0, 2), dtype=np.uint64)


def fingerprints(values: Array) -> Array:
    """Rows of (hash, channel), for windows of each channel's peaks in (time, channel).

    A peak enters by its distance from the last and by its rise over the last one's. So a hash
    depends neither on the clock, the gain and the offset, nor on which other channels there are.
    """
    by_channel = np.ascontiguousarray(values.T, dtype=np.float32)
    rises = np.diff(by_channel)
    channels, bins = np.nonzero((rises[:, :-1] > 0) & (rises[:, 1:] <= 0))
    growth = np.rint(STEPS_IN_AN_OCTAVE * np.diff(np.log2(rises[channels, bins])))
    hashes = ((np.diff(bins) << 16) + growth.astype(np.int64)).astype(np.uint64)
    weights = np.random.default_rng(0).integers(2**63, size=DOUBLINGS + 1, dtype=np.uint64) | 1
    for doubling, weight in enumerate(weights[:-1]):  # It wraps around, as a hash should.
        hashes = hashes[: -(1 << doubling)] * weight + hashes[1 << doubling :]
    own = channels[: len(hashes)]
    rows = np.column_stack([hashes * weights[-1], own.astype(np.uint64)])
    return sampled(rows[own == channels[len(channels) - len(hashes) :]])


def sampled(rows: Array) -> Array:
    """The lowest hashes, so that two recordings keep the same windows of what they share.

    One that repeats within a recording is of something periodic, such as mains hum, and goes.
    """
    if len(rows) > 2 * MOST_KEPT:
        rows = rows[rows[:, 0] <= np.partition(rows[:, 0], 2 * MOST_KEPT)[2 * MOST_KEPT]]
    _, first, counts = np.unique(rows[:, 0], return_index=True, return_counts=True)
    return rows[first[counts == 1][:MOST_KEPT]]


def sketch(values: Array) -> Array:
    """The changes in a few channels' first seconds, summed coarsely and scaled to a length of 1."""
    points = min(len(values) // SKETCH_BINS, SKETCH_POINTS)
    head = values[: points * SKETCH_BINS, :SKETCH_CHANNELS]
    changes = np.diff(head.reshape(points, SKETCH_BINS, head.shape[1]).sum(axis=1), axis=0)
    return changes / np.linalg.norm(changes, axis=0).clip(1e-30)


def share_their_noise(one: Array, other: Array) -> bool:
    """Of two sketches, as when the same spikes were binned or smoothed otherwise.

    A scripted task makes a channel alike on two days, but no more than it is like other channels.
    """
    points = min(len(one), len(other))
    if one.shape[1] != other.shape[1] or points < SKETCH_POINTS // 2:
        return False
    alike = np.abs(one[:points].T @ other[:points])
    own = alike.diagonal().copy()
    np.fill_diagonal(alike, 0)
    margins = (own - alike.max(axis=1))[own > 0]
    return len(margins) >= FEWEST_CHANNELS and bool(np.median(margins) > SAME_NOISE)


def copies(recordings: Sequence[Array]) -> dict[int, int]:
    """For each that repeats some of an earlier one, that one's place."""
    owners = np.repeat(np.arange(len(recordings)), [len(each) for each in recordings])
    hashes, channels = np.vstack([NONE, *recordings]).T
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    earlier, found = owners[first][which], dict[int, int]()
    rows = np.column_stack([owners, earlier, channels.astype(int)])
    repeated = np.unique(rows[earlier < owners], axis=0)
    for pair, count in zip(*np.unique(repeated[:, :2], axis=0, return_counts=True), strict=True):
        fewest = min(len(np.unique(recordings[each][:, 1])) for each in pair)
        if count >= SHARE_OF_CHANNELS * fewest:
            found.setdefault(int(pair[0]), int(pair[1]))
    return found
