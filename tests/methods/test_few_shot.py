"""Class targets, shots of each class, and transfer to days whose units are others."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from support import build, command, quick, read, read_rows, write_binned, write_study
from support.reaches import ANGLES, ORDER, TARGETS, write_day

from driftline.bundle import Bundle, load_info
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.methods.registry import REGISTRY, load_method
from driftline.protocols.cross_day import part_classes, signal_part
from driftline.protocols.settings import Split, Target, Window
from driftline.workflow.graph.expand import expand_file

SHOTS = [0, 1, 3, 4, 5, 6, 7, 9]  # the first two of each
FOR_SPIKES = [name for name in REGISTRY if not load_method(name).extra]
ANY_UNITS = ["scratch", "stereotype", "rrr", "multitask", "orthoschema", "uncertainty", "gradnorm"]
ANY_UNITS += ["stndt", "lfads", "nomad", "cyclegan"]
ENOUGH = {"steps": 60, "adapt_steps": 40, "shot_steps": 40, "peak_rate": 0.01, "epochs": 30}


def study_in(folder, methods=("scratch",), shots=2, data=None, **last_day):
    for day in range(3):
        write_day(folder / f"data/day{day}.nwb", day, **last_day if day == 2 else {})
    return write_study(
        folder,
        data={"targets": TARGETS, "match": "none", "joined_trials": True} | (data or {}),
        protocol={"shots": shots, "source_days": 2},
        methods=list(methods),
        seeds=1,
    )


def few_shot(name):
    ((_, small),) = quick(name).items()
    known = {key for stage in load_method(name).stages for key in vars(stage.settings())}
    return {name: small | {k: v for k, v in ENOUGH.items() if k in known} | {"access": "few-shot"}}


@pytest.fixture(scope="module")
def transferred(tmp_path_factory):
    study = study_in(tmp_path_factory.mktemp("few-shot"), map(few_shot, ANY_UNITS))
    return study, build(study)


def scores_of(built, method, recording="day2"):
    rows = read_rows(built["scores"])
    own = [row for row in rows if (row["method"], row["recording"]) == (method, recording)]
    return {row["metric"]: float(row["value"]) for row in own}


@pytest.mark.parametrize("name", ANY_UNITS)
def test_two_shots_of_each_class_decode_a_day_with_other_units(transferred, name):
    scores = scores_of(transferred[1], name)
    accuracy, r2 = (0.4, 0.3) if name == "cyclegan" else (0.7, 0.5)  # It has too few epochs here.
    assert scores["accuracy"] > accuracy
    assert scores["r2"] > r2


def test_a_multi_task_method_trains_once_for_all_targets(transferred):
    fits = [name for name in transferred[1] if name.startswith("fit/")]
    assert [name for name in fits if "orthoschema" in name] == ["fit/orthoschema"]
    assert len([name for name in fits if "lfads" in name]) == len(TARGETS)


def test_every_target_is_labelled_on_the_earliest_trials_of_each_class(transferred):
    graph, built = expand_file(transferred[0]).graph, transferred[1]
    granted = graph.tasks["adapt/orthoschema/day2"].inputs["day"]["targets"]
    classes = load_info(built[granted["direction"]])["classes"]
    assert [trial for trial, each in enumerate(classes) if each] == SHOTS
    labels = Bundle.load(built[granted["position"]]).arrays["labels"]
    assert np.unique(np.flatnonzero(np.isfinite(labels[:, 0])) // 20).tolist() == SHOTS


def test_no_label_of_another_trial_reaches_any_model(transferred, tmp_path):
    others = np.setdiff1d(np.arange(40), SHOTS)
    angles = ANGLES[ORDER]
    angles[10:] = angles[10:][::-1]
    changed = study_in(tmp_path, map(few_shot, ANY_UNITS), angles=angles, scrambled=others)
    built = [transferred[1], build(changed)]
    decoded = [name for name in built[0] if name.startswith("predict/")]
    assert sum(name.endswith("day2") for name in decoded) == len(TARGETS) * len(ANY_UNITS)
    assert all(built[0][name].name == built[1][name].name for name in decoded)
    assert scores_of(built[1], "scratch")["r2"] < 0.1


def test_stereotype_plays_the_mean_of_the_decoded_class(transferred):
    assert scores_of(transferred[1], "stereotype")["r2"] == pytest.approx(1)


def test_accuracy_is_scikit_learns(tmp_path):
    angles = ANGLES[ORDER]
    angles[[26, 27, 29, 31]], angles[35] = ANGLES[2], np.nan
    built = build(study_in(tmp_path, angles=angles))
    decoded = Bundle.load(built["predict/scratch/direction/day2"]).arrays["predictions"][0]
    known = np.isfinite(angles[24:])
    both = np.searchsorted(ANGLES, angles[24:][known]), decoded.argmax(axis=1)[known]
    scores = scores_of(built, "scratch")
    assert scores["accuracy"] == pytest.approx(accuracy_score(*both), abs=1e-5)
    assert scores["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(*both), abs=1e-5)
    assert scores["accuracy"] < scores["balanced_accuracy"] < 1


def test_too_few_trials_of_a_class_names_the_recording_and_the_class(tmp_path):
    angles = ANGLES[ORDER]
    angles[7:24][angles[7:24] == np.pi] = 0
    study_in(tmp_path, angles=angles)
    done = command("run", "study.yaml", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "day2.nwb: its calibration trials have 1 of class '3.1416' in 'angle'" in done.stderr
    assert "too few for 2 shots" in done.stderr


def test_classes_under_other_names_are_refused(tmp_path):
    with pytest.raises(InputError, match="day2: target 'direction' has the class '-90'"):
        build(study_in(tmp_path, angles=np.degrees(ANGLES[ORDER])))


def test_listed_classes_leave_a_stray_value_without_a_class(tmp_path):
    angles = ANGLES[ORDER]
    angles[30] = 0.123
    with pytest.raises(InputError, match=r"class '0.123'.*`classes`"):
        build(study_in(tmp_path, angles=angles))

    def listing(*classes):
        targets = {"direction": {"trial_column": "angle", "classes": classes}}
        return build(study_in(tmp_path, data={"targets": targets}, angles=angles))

    built = listing(-1.57, 0, 1.571, -3.14)
    classes = load_info(built["test labels/direction/day2"])["classes"]
    assert [trial for trial, each in enumerate(classes, 24) if not each] == [30]
    assert scores_of(built, "scratch")["accuracy"] == 1
    with pytest.raises(InputError, match=r"no source day has a trial of class '1\.6'"):
        listing(0, 1.6, 3.14)


def test_a_new_day_without_a_class_has_too_few_of_it(tmp_path):
    with pytest.raises(InputError, match="day2: target 'direction' has no trial of class '0'"):
        build(study_in(tmp_path, angles=np.where(ORDER == 1, np.nan, ANGLES[ORDER])))


def test_trials_are_kept_by_numbers_as_they_are_shown(tmp_path):
    day = read(write_day(tmp_path / "day.nwb", 0))

    def kept(*values):
        return len(signal_part(day, Split(calibration=0, trials={"angle": values}), "test").windows)

    assert kept("0", "1.5708") == np.isin(ORDER, [1, 2]).sum()
    with pytest.raises(InputError, match=r"holds 1\.5708, but not 1\.57"):
        kept("0", "1.57")


def test_another_subjects_electrodes_are_not_taken_for_the_sources(tmp_path):
    for day, name in enumerate(["data/one", "other/two"]):
        write_binned(tmp_path / f"{name}.nwb", *tuned_counts(day), day=day, electrodes=range(5, 17))

    def declined(**data):
        study = write_study(tmp_path, data={"transfer_to": {"files": "other/*"}} | data)
        return any(row["declined"] for row in read_rows(build(study)["scores"]))

    assert declined()
    assert not declined(match="electrode")


def test_a_direction_is_one_class_however_it_was_stored(tmp_path):
    def classes(angles):
        day = read(write_day(tmp_path / "day.nwb", 0, angles))
        return part_classes(day, Split(calibration=0.6), "test", Target(column="angle")).info

    stored = ANGLES[ORDER].astype(np.float32)
    stored[::2] = np.where(ORDER == 3, -np.pi, np.where(ORDER == 1, -1e-9, stored))[::2]
    assert classes(stored) == classes(ANGLES[ORDER])


@pytest.mark.parametrize(("length_ms", "bins"), [(3500, 20), (600, 12)])
def test_a_window_ends_with_its_length_or_its_trial(tmp_path, length_ms, bins):
    split = Split(calibration=0.6, window=Window(to="stop_time", length_ms=length_ms))
    part = signal_part(read(write_day(tmp_path / "day.nwb", 0)), split, "test")
    assert set(np.diff(part.windows)[:, 0]) == {bins}


def test_transfer_to_makes_every_own_day_a_source_whatever_the_dates(tmp_path):
    write_day(tmp_path / "other/earlier.nwb", -3)
    study_in(tmp_path)
    data = {"targets": TARGETS, "match": "none", "transfer_to": {"files": "other/*.nwb"}}
    study = write_study(tmp_path, data=data, protocol={"shots": 2}, methods=["scratch"])
    rows = read_rows(build(study)["scores"])
    assert {row["source"] for row in rows} == {"day0+day1+day2"}
    assert {row["recording"] for row in rows if row["role"] == "new"} == {"earlier"}

    data["transfer_to"] = {"files": "data/day1.nwb"}
    with pytest.raises(InputError, match="'day1' is a source day's name too"):
        expand_file(write_study(tmp_path, data=data))


def test_networks_that_read_a_whole_trial_are_offline(tmp_path):
    methods = [quick("orthoschema", smoothing={"kind": "none"}), "scratch"]
    study = study_in(tmp_path, methods)
    scores = read_rows(build(study, report=True)["report"] / "scores.csv")
    assert {(row["method"], row["offline"]) for row in scores} == {
        ("orthoschema", "True"),
        ("scratch", "False"),
    }
    online = write_study(tmp_path, protocol={"kind": "online", "shots": 2}, methods=methods)
    with pytest.raises(InputError, match="it reads future bins"):
        expand_file(online)


def test_every_method_decodes_a_class_or_says_why_not(tmp_path):
    for day in range(2):
        write_day(tmp_path / f"data/day{day}.nwb", 0, again=day)
    data = {"targets": {"direction": TARGETS["direction"]}, "group": "file", "match": "position"}
    methods = [quick(name) for name in FOR_SPIKES]
    study = write_study(tmp_path, data=data, protocol={"shots": 2}, methods=methods, seeds=1)
    rows = [row for row in read_rows(build(study)["scores"]) if row["role"] == "new"]
    decoded = {row["method"] for row in rows if row["metric"] == "accuracy"}
    assert {*FOR_SPIKES} - decoded == {row["method"] for row in rows if row["declined"]}
    assert {*FOR_SPIKES} - decoded == {"kalman"}
