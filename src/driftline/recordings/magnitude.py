"""How large a signal's values are, which shows its unit whatever the file calls that."""

import numpy as np

from driftline.bundle import Array

# Rates in Hz are ten times the counts in 100 ms bins, and days of one monkey differ by up to 3.4
# times. People's EEG differs more, but so do its units.
OTHER_UNITS, OTHER_UNITS_IN_EEG = 7.0, 30.0
# Millimetres are ten times centimetres, and the range of one task differs by 1.5 between days.
OTHER_UNITS_IN_MOVEMENT = 4.0


def bin_magnitudes(values: Array) -> tuple[Array, Array]:
    """For (…, channel): how many values are not zero, and their typical size.

    Leaving out zeros makes it nearly independent of firing rates and dead channels. Averaging
    square roots keeps one broken channel from deciding it.
    """
    active = np.count_nonzero(values, axis=-1)
    roots = np.sqrt(np.abs(values, dtype=np.float32)).sum(axis=-1, dtype=np.float64)
    return active, np.square(roots / np.maximum(active, 1))


def in_other_units(magnitude: float, usual: float, limit: float = OTHER_UNITS) -> str:
    """How far apart they are, in words, or nothing. Zero stands for unknown."""
    if not magnitude or not usual or 1 / limit < (ratio := magnitude / usual) < limit:
        return ""
    times = float(f"{max(ratio, 1 / ratio):.2g}")
    return f"{times:,.12g} times {'larger' if ratio > 1 else 'smaller'}"
