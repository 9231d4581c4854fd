"""Changes a new day's NWB file, computes whatever has other inputs, and compares."""

import shutil

import h5py
import numpy as np
import pytest
from support import build, quick, write_study
from support.methods import METHODS

from driftline.methods.registry import load_method
from driftline.protocols.access import ACCESS
from driftline.workflow.graph.expand import expand_file

POSITION = "processing/behavior/Position/cursor_pos/data"
CALIBRATION_TRIALS, SHOTS = 12, 4
WITHOUT_LABELS = {access for access, grant in ACCESS.items() if not grant.labels}


@pytest.fixture(scope="module")
def outputs(simulated_days, tmp_path_factory):
    """Given a change to day 9: the bytes of every run's model and predictions for that day."""
    folder = tmp_path_factory.mktemp("leak")

    def compute(change):
        shutil.rmtree(folder / "data", ignore_errors=True)
        shutil.copytree(simulated_days, folder / "data", ignore=shutil.ignore_patterns("day1*"))
        with h5py.File(folder / "data/day9.nwb", "r+") as file:
            change(file, file["intervals/trials/stop_time"][()], np.random.default_rng(0))
        study = write_study(
            folder,
            data={"targets": {"velocity": {"derivative_of": "cursor_pos"}}},
            # A centred filter and a derivative are what could carry the test part over the split.
            protocol={"shots": SHOTS, "smoothing": {"kind": "gaussian"}},
            methods=[quick(name, access=list(load_method(name).adapt)) for name in METHODS],
        )
        objects = build(study)
        return {
            (row["stage"], row["access"], row["method"]): objects[row["task"]].read_bytes()
            for row in expand_file(study).timed
            if row["recording"] == "day9"
        }

    original = compute(lambda *_: None)

    def unchanged_by(change):
        changed = compute(change)
        return {key for key in original if changed[key] == original[key]}

    return set(original), unchanged_by


def scramble_labels(file, rng, after_s=0.0):
    first = int(np.ceil(after_s * 100 / 5 - 1e-6)) * 5  # the first sample of the next 50 ms bin
    file[POSITION][first:] = rng.normal(0, 50, file[POSITION][first:].shape)
    file["intervals/trials/target_dir"][:] = rng.uniform(0, 6, 20)


def scramble_spikes(file, rng, start_s, stop_s):
    times = file["units/spike_times"][()]
    inside = (times >= start_s) & (times < stop_s)
    times[inside] = rng.uniform(start_s, stop_s, inside.sum())
    file["units/spike_times"][:] = times


def next_bin(seconds):
    return np.ceil(seconds / 0.05 - 1e-6) * 0.05


def test_labels_reach_no_method_without_label_access(outputs):
    everything, unchanged_by = outputs
    unchanged = unchanged_by(lambda file, _, rng: scramble_labels(file, rng))
    assert unchanged == {key for key in everything if key[1] in WITHOUT_LABELS}
    assert ("predict", "unlabelled", "unspc") in unchanged


def test_missing_labels_do_not_show_through_either(outputs):
    def blank(file, *_):
        file[POSITION][100:900] = np.nan

    everything, unchanged_by = outputs
    assert unchanged_by(blank) == {key for key in everything if key[1] in WITHOUT_LABELS}


def test_the_test_part_reaches_no_model(outputs):
    def scramble_test_part(file, stops, rng):
        cut = next_bin(stops[CALIBRATION_TRIALS - 1])
        scramble_labels(file, rng, after_s=cut)
        scramble_spikes(file, rng, cut, stops[-1])

    everything, unchanged_by = outputs
    unchanged = unchanged_by(scramble_test_part)
    assert unchanged == {key for key in everything if key[0] == "adapt"}
    assert {("adapt", "unlabelled", "unspc"), ("adapt", "oracle", "oracle")} <= unchanged


def test_zero_shot_gets_nothing_of_the_calibration_part(outputs):
    everything, unchanged_by = outputs
    unchanged = unchanged_by(lambda file, stops, rng: scramble_spikes(file, rng, 0, stops[10]))
    assert unchanged == {key for key in everything if key[1] == "zero-shot"}


def test_few_shot_gets_no_label_beyond_its_shots(outputs):
    everything, unchanged_by = outputs
    unchanged = unchanged_by(lambda file, stops, rng: scramble_labels(file, rng, stops[SHOTS - 1]))
    assert unchanged == {key for key in everything if key[1] != "oracle"}
