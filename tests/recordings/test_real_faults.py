"""Real recordings with the troubles that labs report, each against its known right value."""

import runpy

import h5py
import numpy as np
import pytest
from sklearn.metrics import r2_score
from support import (
    SHARED,
    build,
    driftline_,
    needs_recordings,
    read,
    read_rows,
    stepped,
    write_study,
)

import driftline
from driftline.errors import InputError

pytestmark = [needs_recordings, pytest.mark.filterwarnings("ignore")]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    runpy.run_path(str(SHARED / "faults/make.py"))["main"](
        folder := tmp_path_factory.mktemp("faults")
    )
    return folder


def scored(folder, tmp_path, **data):
    """Position R² and seconds scored, of each later day."""
    data |= {"files": str(folder / "*.nwb")}
    protocol = {"window": {"from": "go_cue_time", "to": "stop_time"}}
    rows = read_rows(build(write_study(tmp_path, data=data, protocol=protocol, seeds=1))["scores"])
    rows = [row for row in rows if (row["role"], row["metric"]) == ("new", "r2")]
    return np.array([[row["value"], row["scored_seconds"]] for row in rows], float).T


@pytest.mark.parametrize(
    ("name", "expected"),
    [("clean", 0.326), ("two-arrays", 0.326), ("cue-nan", 0.110), ("cue-minus-one", 0.110)],
)
def test_the_right_score(faults, tmp_path, name, expected):
    scores, seconds = scored(faults / name, tmp_path, match="electrode")
    assert scores.mean() == pytest.approx(expected, abs=0.001)
    assert not name.startswith("cue") or seconds.round().tolist() == [34, 91]


def test_a_missing_array_has_died(faults, tmp_path):
    assert scored(faults / "one-array-missing", tmp_path)[0] > 0.3


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("date-1970", r"0905\.nwb: its date, 1970-01-01, is a placeholder.*data\.dates"),
        ("copied-day", "exported-again: it holds the same signal as 0821"),
    ],
)
def test_a_study_is_refused(faults, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        scored(faults / name, tmp_path)


def test_a_paused_eeg_run_scores_as_a_clean_one(faults, tmp_path):
    data = {"files": str(faults / "eeg-paused/*/*.edf"), "rest": "T0"}
    data["targets"] = {"hand": {"annotations": {"T1": "left", "T2": "right"}}}
    protocol = {"kind": "cross-subject", "calibration": 0.34, "held_out": "S007", "bin_ms": None}
    protocol["window"] = {"offset_ms": 500, "length_ms": 3000}
    built = build(write_study(tmp_path, data=data, protocol=protocol, methods=["riemann"], seeds=1))
    assert float(read_rows(built["scores"])[0]["value"]) == 1


def fit(path, out):
    return driftline_("fit", path, "--target", "cursor_pos", "--method", "wiener", "-o", out)


def next_day(faults, decoder, adapt_to="clean/0822.nwb", step_on="clean/0822.nwb"):
    driftline_(
        "adapt",
        decoder,
        faults / adapt_to,
        "--signal",
        "spike_counts",
        "-o",
        today := decoder.with_name("today"),
    )
    day = read(faults / step_on, "cursor_pos")
    values = stepped(driftline.load(today), day.signal.to_numpy())
    return r2_score(day.behaviour, values, multioutput="variance_weighted")


def test_files_that_lie_otherwise_are_read_as_meant(faults):
    for name, clean in ("transposed", "0822"), ("units-in-module", "0821"):
        found, expected = (read(faults / f"{each}.nwb").signal for each in (name, f"clean/{clean}"))
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("clean/0821", "It used 400 s"),
        ("tracker-lost", "42 samples of cursor_pos far outside"),
        ("one-unit-seen-briefly", "It used 400 s"),
    ],
)
def test_a_fault_costs_only_itself(faults, tmp_path, name, said):
    assert said in fit(faults / f"{name}.nwb", tmp_path / "d")
    assert next_day(faults, tmp_path / "d") == pytest.approx(0.645, abs=0.015)


@pytest.mark.parametrize(
    ("name", "message"), [("clock-off", "nothing of"), ("ten-seconds", "10 s")]
)
def test_fit_is_refused(faults, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        fit(faults / f"{name}.nwb", tmp_path / "d")


def test_the_rig_on_later_days(faults, tmp_path):
    fit(faults / "clean/0821.nwb", decoder := tmp_path / "d")
    while_out = next_day(faults, decoder, "two-channels-out.nwb", "two-channels-out.nwb")
    assert next_day(faults, decoder, "two-channels-out.nwb") == pytest.approx(while_out, abs=1e-3)
    assert while_out > 0.55
    with pytest.raises(InputError, match="is of subject Jango"):
        driftline_("adapt", decoder, faults / "other-subject.nwb", "-o", tmp_path / "a")
    with pytest.raises(InputError, match="other units"):
        driftline_("decode", tmp_path / "today", faults / "in-hertz.nwb", "-o", tmp_path / "a.csv")
    with h5py.File(faults / "in-hertz.nwb") as file:
        stepped(
            today := driftline.load(tmp_path / "today"),
            file["processing/ecephys/spike_counts/data"][:10],
        )
    assert today.status.signal == "out of range"


def test_of_all_real_wrist_and_finger_movement_only_the_cursors_leap_has_no_label():
    lost = {}
    for folder, names in ("spike", ["cursor_pos"]), ("indy", ["finger_pos", "finger_vel"]):
        for path in (SHARED / "data" / folder).glob("*.nwb"):
            day = read(path, *names)
            if len(times := day.time[day.behaviour.isnull().any("output")]):
                lost[path.stem] = round(float(times.min()), 1), round(float(times.max()), 1)
    assert lost == {"spike_20120821": pytest.approx((679.8, 681.1), abs=0.15)}
