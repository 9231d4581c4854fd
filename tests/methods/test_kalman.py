"""The Kalman filter, against the textbook and a known lead."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from driftline.conformance.problem import SOURCE
from driftline.context import Context
from driftline.methods.kalman import KalmanSettings
from driftline.methods.kalman import model as kalman


def test_the_steady_gain_is_the_limit_of_the_textbook_recursion():
    rng = np.random.default_rng(0)
    a, h, w = np.array([[0.9, 0.3], [-0.2, 0.7]]), rng.normal(size=(5, 2)), np.diag([0.1, 0.3])
    q, p = np.cov(rng.normal(size=(5, 20))), np.eye(2)
    for _ in range(200):
        p = a @ p @ a.T + w
        gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + q)
        p = p - gain @ h @ p
    np.testing.assert_allclose(kalman.steady_gain(a.T, w, h.T, q), gain.T, atol=1e-9)


def test_the_kalman_filter_finds_how_far_the_counts_lead():
    rng = np.random.default_rng(0)
    moves = gaussian_filter1d(rng.normal(size=(1000, 2)), 1, axis=0).astype(np.float32)
    day = replace(SOURCE, signal=moves @ rng.normal(size=(2, 12)) + rng.normal(0, 0.3, (1000, 12)))
    for lead in (0, 2, 4):
        late = replace(day, labels=np.roll(moves, lead, axis=0))
        assert kalman.fit([late], KalmanSettings(), Context(seeds=(0,))).lead == lead
