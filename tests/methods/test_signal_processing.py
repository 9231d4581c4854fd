"""Filters, scaling, ridge regression and metrics, against other implementations."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import pearsonr
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict

from driftline.conformance.problem import easy_day, tuned_counts
from driftline.methods.wiener import WienerSettings
from driftline.methods.wiener import filter as wiener
from driftline.part import Part
from driftline.scoring import metrics
from driftline.training import frontend, ridge
from driftline.training.context import Context
from driftline.training.scaling import robust_moments, standardise
from driftline.training.settings import FilterSettings
from driftline.training.smoothing import smooth

GAUSSIAN = {"kind": "gaussian", "sd_ms": 100}
EXPONENTIAL = {"kind": "exponential", "tau_ms": 100}


def test_gaussian_smoothing_is_scipys_away_from_the_edges():
    counts, _ = tuned_counts(0)
    smoothed = smooth(counts, np.array([[0, 400]]), 0.05, GAUSSIAN)
    expected = gaussian_filter1d(counts.astype(float), 2, axis=0)
    np.testing.assert_allclose(smoothed[8:-8], expected[8:-8], rtol=1e-5)


@pytest.mark.parametrize("tau_bins", [2, 2.25])  # kernels of odd and of even length
def test_exponential_smoothing_decays_from_an_impulse_and_not_before(tau_bins):
    impulse = np.eye(60)[:, [30]]
    smoothing = {"kind": "exponential", "tau_ms": 50 * tau_bins}
    response = smooth(impulse, np.array([[0, 60]]), 0.05, smoothing)[:, 0]
    assert not response[:30].any()
    np.testing.assert_allclose(response[31:36] / response[30:35], np.exp(-1 / tau_bins), rtol=1e-5)
    assert response.sum() == pytest.approx(1)


@pytest.mark.parametrize("smoothing", [GAUSSIAN, EXPONENTIAL, {"kind": "none"}])
def test_smoothing_keeps_each_segment_at_its_own_level(smoothing):
    levels = np.repeat([1.0, 9.0, 500.0, 4.0], [20, 2, 3, 20])[:, None]
    smoothed = smooth(levels, np.array([[0, 20], [20, 22], [25, 45]]), 0.05, smoothing)
    np.testing.assert_allclose(smoothed, np.where(levels == 500, 0, levels), rtol=1e-5)


def test_a_burst_barely_moves_the_scaling_and_is_clipped():
    calm = np.random.default_rng(0).normal(10, 2, (3000, 5)).astype(np.float32)
    bursting = calm.copy()
    bursting[:6] += 116 * 2
    assert (bursting.std(axis=0) > 4 * calm.std(axis=0)).all()
    np.testing.assert_allclose(robust_moments(bursting), robust_moments(calm), rtol=0.06)
    assert standardise(bursting, *robust_moments(bursting)).max() == 5


def test_scaling_ignores_the_unit_and_survives_a_silent_channel():
    signal = tuned_counts(0)[0].astype(np.float32)
    signal[:, 3] = 0
    scaled, in_volts = (standardise(x, *robust_moments(x)) for x in (signal, signal * 1e-6))
    np.testing.assert_allclose(in_volts, scaled, atol=1e-4)
    assert not scaled[:, 3].any()


def test_wiener_is_scikit_learns_cross_validated_ridge():
    counts, position = tuned_counts(0)
    starts = np.arange(0, 400, 20)
    day = Part(
        signal=counts,
        channels=tuple(map(str, range(12))),
        bin_s=0.05,
        segments=np.array([[0, 400]]),
        windows=np.column_stack([starts + 3, starts + 20]),
        labels=position + np.random.default_rng(1).normal(0, 0.5, position.shape),
    )
    context = Context(seeds=(0,))
    model = wiener.fit([day], WienerSettings(), context)

    inputs, bins = frontend.inputs(model, day).astype(float), np.flatnonzero(day.in_window)
    design = np.hstack([inputs[bins - lag] for lag in range(4)])
    search = GridSearchCV(
        Ridge(), {"alpha": ridge.PENALTIES}, cv=4, scoring="neg_mean_squared_error"
    )
    search.fit(design, day.labels[bins])
    assert ridge.PENALTIES[0] < model.info["penalty"] == search.best_params_["alpha"]
    np.testing.assert_allclose(
        wiener.predict(model, day, context)[0, bins], search.predict(design), atol=1e-4
    )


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


@pytest.mark.parametrize(("bins", "channels", "taps"), [(80, 12, 12), (400, 12, 2), (80, 1, 1)])
def test_the_filter_is_scikit_learns_with_fewer_rows_than_inputs_or_more(bins, channels, taps):
    day = easy_day(0, bins)
    inputs, labelled = day.signal[:, :channels] / 10, np.flatnonzero(day.labelled)
    folds = ridge.fold_moments([day], [inputs], [day.labels], FilterSettings(taps=taps))
    assert (folds.basis is not None) == (len(labelled) < channels * taps)
    x, y = (
        inputs[ridge.history(day, labelled, taps)].reshape(len(labelled), -1),
        day.labels[labelled],
    )
    y, penalties = y.astype(float), np.array([0.1, 30])
    fold_of = np.searchsorted(
        np.cumsum([each[0, 0] for each in folds.moments]), np.arange(len(x)), "right"
    )
    for penalty, found, error in zip(
        penalties, folds.coefficients(penalties), folds.held_out_errors(penalties), strict=True
    ):
        expected = Ridge(penalty).fit(x, y)
        np.testing.assert_allclose(found, [expected.intercept_, *expected.coef_.T], atol=1e-8)
        held_out = cross_val_predict(Ridge(penalty), x, y, cv=PredefinedSplit(fold_of))
        np.testing.assert_allclose(error + (y**2).sum(0), ((held_out - y) ** 2).sum(0), atol=1e-6)
