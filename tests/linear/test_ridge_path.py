"""Ridge regression from moments, against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from driftline.conformance.problem import easy_day
from driftline.linear.wiener import fold_moments, history
from driftline.settings.preprocessing import FilterSettings


@pytest.mark.parametrize(("bins", "channels", "taps"), [(80, 12, 12), (400, 12, 2), (80, 1, 1)])
def test_the_filter_is_scikit_learns_with_fewer_rows_than_inputs_or_more(bins, channels, taps):
    day = easy_day(0, bins)
    inputs, labelled = day.signal[:, :channels] / 10, np.flatnonzero(day.labelled)
    folds = fold_moments([day], [inputs], [day.labels], FilterSettings(taps=taps))
    assert (folds.basis is not None) == (len(labelled) < channels * taps)
    x, y = (
        inputs[history(day, labelled, taps)].reshape(len(labelled), -1),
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
