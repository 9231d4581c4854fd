from dataclasses import replace

import numpy as np
import pytest

from driftline.sources.simulator import Simulation, model

STILL = Simulation(units=4000, gain_drift=0, baseline_drift=0, turn_degrees=0, lost=0, replaced=0)


def after_25_days(**drift):
    return (model.population_on(day, replace(STILL, **drift)) for day in (0, 25))


def test_without_drift_nothing_changes():
    np.testing.assert_equal(*map(vars, after_25_days()))


def test_gain_baseline_and_tuning_walk_at_their_rates():
    first, last = after_25_days(gain_drift=0.02, baseline_drift=0.06, turn_degrees=3)
    assert np.log(last.gain / first.gain).std() == pytest.approx(0.02 * 5, rel=0.05)
    assert np.log(last.baseline / first.baseline).std() == pytest.approx(0.06 * 5, rel=0.05)
    assert np.degrees(last.preferred - first.preferred).std() == pytest.approx(3 * 5, rel=0.05)


def test_units_are_lost_and_replaced_at_their_rates():
    _, last = after_25_days(lost=0.02)
    assert (last.gain == 0).mean() == pytest.approx(1 - 0.98**25, abs=0.03)
    first, last = after_25_days(replaced=0.01)
    assert (last.preferred != first.preferred).mean() == pytest.approx(1 - 0.99**25, abs=0.03)


def test_units_fire_most_on_reaches_in_their_preferred_direction():
    rng, units = np.random.default_rng(0), model.population_on(0, Simulation(units=20))
    task = model.reaches(240, rng)
    go, stop, angle = (task.trials[name] for name in ("go_cue_time", "stop_time", "target_dir"))
    for times, preferred in zip(
        model.spike_times(units, task.position, rng), units.preferred, strict=True
    ):
        rates = (np.searchsorted(times, stop) - np.searchsorted(times, go)) / (stop - go)
        measured = np.angle(rates @ np.exp(1j * angle))
        assert np.cos(measured - preferred) > 0.85
