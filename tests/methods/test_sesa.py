"""SeSA's subdomains, on a worked case."""

import numpy as np

from driftline.methods.sesa.adapt import speed_bands


def test_sesas_bands_are_the_sources_speed_quartiles():
    source, shots = (
        np.column_stack([-np.arange(8.0), np.zeros(8)]),
        np.array([[0, 9.0], [1, 0], [3, 4]]),
    )
    bands = [(old.tolist(), new.tolist()) for old, new in speed_bands(source, shots, 4)]
    assert bands == [([0, 1], [1]), ([4, 5], [2]), ([6, 7], [0])]
