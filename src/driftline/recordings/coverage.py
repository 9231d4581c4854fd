"""Choosing between units and time, where not every unit was observed throughout."""

import numpy as np

from driftline.bundle import Array

AFFORDABLE_SHARE = 0.1  # of the time is given up before any unit is
DROPPED = "units or channels left out, as they were seen only in part or have stray times"


def worth_keeping(observed: Array) -> tuple[Array, Array]:
    """The units to keep, and the bins in which all of those were observed.

    `observed` is (unit, bin), and the bins come back, as packed bits. Units are taken from the best
    observed down, for as long as that adds to units × time.
    """
    order = np.argsort(-np.bitwise_count(observed).sum(axis=1, dtype=np.int64), kind="stable")
    shared = np.bitwise_and.accumulate(observed[order])
    bins = np.bitwise_count(shared).sum(axis=1, dtype=np.int64)
    best = np.argmax(bins * np.arange(1, len(bins) + 1))
    count = np.count_nonzero(bins >= (1 - AFFORDABLE_SHARE) * bins[best])
    return np.isin(np.arange(len(order)), order[:count]), shared[count - 1]
