"""The stabiliser's algebra, against a worked case and scikit-learn."""

import numpy as np
from scipy.stats import ortho_group
from sklearn.decomposition import FactorAnalysis

from driftline.conformance.problem import tuned_counts
from driftline.methods.stabiliser.model import projection, rotation


def test_the_stabiliser_finds_the_rotation_despite_unstable_channels():
    rng, turn = np.random.default_rng(0), ortho_group.rvs(4, random_state=0)
    reference = rng.normal(size=(40, 4))
    loadings = reference @ turn.T
    loadings[:8], loadings[8] = 3 * rng.normal(size=(8, 4)), 0
    np.testing.assert_allclose(rotation(reference, loadings, 0.72), turn, atol=1e-9)
    assert np.abs(rotation(reference, loadings, 1) - turn).max() > 0.05


def test_the_stabilisers_factors_are_scikit_learns():
    counts = tuned_counts(0)[0].astype(float)
    fitted = FactorAnalysis(2).fit(counts)
    ours = (counts - fitted.mean_) @ projection(fitted.components_.T, fitted.noise_variance_)
    np.testing.assert_allclose(ours, fitted.transform(counts), atol=1e-5)
