"""Each of the scaler's options, against NumPy and scikit-learn."""

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from driftline.conformance.problem import tuned_counts
from driftline.preprocessing import Scaler

# Four channels with their own centre and spread and no outlier, and a silent one.
X = np.float32(
    np.random.default_rng(0).uniform(-1, 1, (500, 5)) * [1, 2, 4, 9, 0] + [3, -5, 8, 20, 0]
)


def scaled(samples=X, **options):
    return Scaler(**options).fit(samples).transform(samples)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_burst_barely_moves_the_scaling_and_is_clipped():
    calm = np.random.default_rng(0).normal(10, 2, (3000, 5)).astype(np.float32)
    bursting = calm.copy()
    bursting[:6] += 116 * 2
    assert (bursting.std(axis=0) > 4 * calm.std(axis=0)).all()
    found, expected = Scaler().fit(bursting), Scaler().fit(calm)
    np.testing.assert_allclose(
        [found.centre, found.scale], [expected.centre, expected.scale], rtol=0.06
    )
    assert found.transform(bursting).max() == 5
    assert scaled(bursting, robust=False).max() > 20


def test_scaling_ignores_the_unit_and_survives_a_silent_channel():
    signal = tuned_counts(0)[0].astype(np.float32)
    signal[:, 3] = 0
    in_counts, in_volts = scaled(signal), scaled(signal * 1e-6)
    np.testing.assert_allclose(in_volts, in_counts, atol=1e-4)
    assert not in_counts[:, 3].any()


@pytest.mark.parametrize("floor", [0, 0.15, 1])
def test_the_floor_is_a_share_of_the_active_channels_median_sd(floor):
    sd = X[:, :4].std(axis=0)
    expected = (X - X.mean(axis=0))[:, :4] / (sd + floor * np.median(sd))
    assert_close(scaled(floor=floor), np.pad(expected, [(0, 0), (0, 1)]))


@pytest.mark.parametrize("centred", [True, False])
def test_plain_scaling_is_scikit_learns(centred):
    expected = StandardScaler(with_mean=centred).fit(X)
    found = Scaler(robust=False, centred=centred).fit(X)
    assert_close(found.transform(X[::-1] + 1), expected.transform(X[::-1] + 1))


@pytest.mark.parametrize("centred", [True, False])
def test_one_scale_for_all_channels_is_their_root_mean_square(centred):
    shifted = X - centred * X.mean(axis=0)
    found = scaled(robust=False, centred=centred, per_channel=False)
    assert_close(found, shifted / np.sqrt(np.mean(shifted**2)))


def test_unit_variance_makes_up_for_the_floor_with_one_gain():
    assert scaled().std() < 0.9
    assert_close(scaled(unit_variance=True), scaled() / scaled().std())


def test_rates_are_shifted_only_where_negative_and_share_one_gain():
    shifted = X - np.minimum(X.min(axis=0), 0)
    assert_close(scaled(robust=False, mean_rate=0.5), 0.5 * shifted / shifted.mean())


OPTIONS = pytest.mark.parametrize(
    "options",
    [
        {},
        {"robust": False},
        {"per_channel": False},
        {"unit_variance": True},
        {"robust": False, "mean_rate": 2},
    ],
    ids=str,
)


@OPTIONS
def test_the_inverse_gives_the_samples_back(options):
    scaler = Scaler(**options).fit(X)
    assert_close(scaler.inverse_transform(scaler.transform(X)), X)


@OPTIONS
def test_silence_stays_zero(options):
    assert not scaled(0 * X, **options).any()
