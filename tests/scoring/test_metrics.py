"""The metrics, against other implementations."""

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import mean_squared_error, r2_score

from driftline.scoring import metrics


def test_metrics_are_scikit_learns_and_scipys():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(50, 3)) * [1, 5, 0.1]
    predictions = truth + rng.normal(size=(2, 50, 3))
    for seed, each in enumerate(predictions):
        weighted = r2_score(truth, each, multioutput="variance_weighted")
        assert metrics.r2(truth, predictions)[seed] == pytest.approx(weighted)
        assert metrics.mse(truth, predictions)[seed] == pytest.approx(
            mean_squared_error(truth, each)
        )
        assert metrics.cc(truth, predictions)[seed] == pytest.approx(
            pearsonr(truth, each)[0].mean()
        )
