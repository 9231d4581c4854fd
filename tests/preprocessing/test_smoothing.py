"""Smoothing, against SciPy and worked cases."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from driftline.conformance.problem import tuned_counts
from driftline.preprocessing.smoothing import smooth
from driftline.settings.preprocessing import Exponential, Gaussian, Unsmoothed

GAUSSIAN, EXPONENTIAL = Gaussian(sd_ms=100), Exponential(tau_ms=100)


def test_gaussian_smoothing_is_scipys_away_from_the_edges():
    counts, _ = tuned_counts(0)
    smoothed = smooth(counts, np.array([[0, 400]]), 0.05, GAUSSIAN)
    expected = gaussian_filter1d(counts.astype(float), 2, axis=0)
    np.testing.assert_allclose(smoothed[8:-8], expected[8:-8], rtol=1e-5)


@pytest.mark.parametrize("tau_bins", [2, 2.25])  # kernels of odd and of even length
def test_exponential_smoothing_decays_from_an_impulse_and_not_before(tau_bins):
    impulse = np.eye(60)[:, [30]]
    smoothing = Exponential(tau_ms=50 * tau_bins)
    response = smooth(impulse, np.array([[0, 60]]), 0.05, smoothing)[:, 0]
    assert not response[:30].any()
    np.testing.assert_allclose(response[31:36] / response[30:35], np.exp(-1 / tau_bins), rtol=1e-5)
    assert response.sum() == pytest.approx(1)


@pytest.mark.parametrize("smoothing", [GAUSSIAN, EXPONENTIAL, Unsmoothed()])
def test_smoothing_keeps_each_segment_at_its_own_level(smoothing):
    levels = np.repeat([1.0, 9.0, 500.0, 4.0], [20, 2, 3, 20])[:, None]
    smoothed = smooth(levels, np.array([[0, 20], [20, 22], [25, 45]]), 0.05, smoothing)
    np.testing.assert_allclose(smoothed, np.where(levels == 500, 0, levels), rtol=1e-5)
