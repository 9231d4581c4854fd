"""The Wiener method from counts to predictions, against scikit-learn."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from driftline.conformance.problem import tuned_counts
from driftline.context import Context
from driftline.linear.wiener import PENALTIES
from driftline.methods.wiener import WienerSettings
from driftline.methods.wiener import model as wiener
from driftline.part import Part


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

    inputs, bins = model.inputs(day).astype(float), np.flatnonzero(day.in_window)
    design = np.hstack([inputs[bins - lag] for lag in range(4)])
    search = GridSearchCV(Ridge(), {"alpha": PENALTIES}, cv=4, scoring="neg_mean_squared_error")
    search.fit(design, day.labels[bins])
    found = model.predict(day, context)[0, bins]
    by_penalty = [Ridge(each).fit(design, day.labels[bins]).predict(design) for each in PENALTIES]
    chosen = PENALTIES[np.abs(by_penalty - found).max(axis=(1, 2)).argmin()]
    assert PENALTIES[0] < chosen == search.best_params_["alpha"]
    np.testing.assert_allclose(found, search.predict(design), atol=1e-4)
