"""Ordinary files that must give the clean result, or a message that names the cause."""

import json
import re
from dataclasses import replace
from datetime import timedelta

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import build, command, driftline_, read, read_rows, write_binned, write_study
from support.lab import CHANNELS, days, save, saved, scores, stamped

from driftline.config.load import load_study
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.onboarding.template import write_study as init
from driftline.protocols.settings import Target
from driftline.recordings import fingerprints
from driftline.recordings.coverage import DROPPED, worth_keeping
from driftline.recordings.outliers import is_movement, outliers
from driftline.recordings.settings import Reading
from driftline.rig.days import read_day
from driftline.sources.simulator import Simulation, model
from driftline.sources.stand_ins.eeg import write_edf
from driftline.workflow.graph.expand import expand_file

TWO_ARRAYS = {"arrays": ["M1"] * 6 + ["PMd"] * 6, "electrodes": [1, 2, 3, 4, 5, 6] * 2}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return scores(tmp_path_factory.mktemp("clean"))


def survey_of(folder):
    return json.loads(build(folder / "study.yaml")["survey"].read_text())


def on_second_day(change):
    return lambda day: change(day) if day.start.day > 1 else {}


def with_trials(day, **columns):
    """With these values in every fifth trial."""
    trials = {name: np.array(each) for name, each in day.trials.items()}
    for name, value in columns.items():
        trials[name][1::5] = value
    return {"trials": trials}


def times(factor):
    return lambda series: series | {"data": series["data"] * factor}


# Identity


@pytest.mark.parametrize("more", [{}, {"step": None}, {"labels": True}])
def test_two_arrays_that_number_their_electrodes_alike_stay_apart(clean, tmp_path, more):
    assert scores(tmp_path, lambda day: TWO_ARRAYS | more, {"match": "electrode"}) == clean


@pytest.mark.parametrize("more", [{}, {"step": None}, {"labels": True}])
@pytest.mark.parametrize("kept", [slice(6), slice(6, 12)])
def test_an_array_that_a_day_lacks_has_died(tmp_path, kept, more):
    def omitted(day):
        own = {name: values[kept] for name, values in TWO_ARRAYS.items()}
        return (own | {"trains": day.trains[kept]} if day.start.day > 1 else TWO_ARRAYS) | more

    def silent(day):
        alive = range(CHANNELS)[kept if day.start.day > 1 else slice(None)]
        trains = [train if i in alive else train[:0] for i, train in enumerate(day.trains)]
        return TWO_ARRAYS | more | {"trains": trains}

    assert scores(tmp_path / "a", omitted) == scores(tmp_path / "b", silent)


def test_the_same_numbers_on_another_array_are_other_electrodes(tmp_path):
    scores(tmp_path, lambda day: {"arrays": ["M1" if day.start.day == 1 else "PMd"] * CHANNELS})
    rows = read_rows(build(tmp_path / "study.yaml")["scores"])
    assert all("correspond" in row["declined"] for row in rows if row["recording"] == "b")
    assert "its electrodes are on PMd, not M1" in survey_of(tmp_path)[1]["warnings"][-1]


def test_the_array_is_found_without_its_name_column_and_numbers_may_be_floats(tmp_path):
    path = saved(tmp_path / "a.nwb", **TWO_ARRAYS)
    expected = read(path).channel.to_numpy().tolist()
    with h5py.File(path, "r+") as file:
        table = file["general/extracellular_ephys/electrodes"]
        table["channel"] = table["id"][()].astype(float)
        table.attrs["colnames"] = ["location", "group", "channel"]
    assert read(path).channel.to_numpy().tolist() == expected


def test_row_numbers_are_not_matched_with_names(tmp_path):
    def change(day):
        return {"labels": True} if day.start.day > 1 else {"electrodes": [*range(CHANNELS)]}

    with pytest.raises(InputError, match="names in one, but only row numbers in the other"):
        scores(tmp_path, change)


# Placeholders


@pytest.fixture(scope="module")
def without_some_cues(tmp_path_factory):
    return scores(tmp_path_factory.mktemp("nan"), lambda day: with_trials(day, go_cue_time=np.nan))


@pytest.mark.parametrize(
    "columns",
    [
        *({"go_cue_time": value} for value in (-1, 0, 30, 9999, np.inf)),
        {"stop_time": 9999},
        {"stop_time": -1},
    ],
    ids=str,
)
def test_a_trial_with_a_placeholder_time_is_dropped_alone(without_some_cues, tmp_path, columns):
    assert scores(tmp_path, lambda day: with_trials(day, **columns)) == without_some_cues


def test_a_placeholder_start_does_not_move_the_split(tmp_path):
    def kept(folder, value):
        def change(day):
            trials = with_trials(day)["trials"]
            trials["start_time"][12] = value
            return {"trials": trials}

        return scores(folder, change, protocol={"window": {}})

    assert kept(tmp_path / "a", -1) == kept(tmp_path / "b", np.nan)


@pytest.mark.parametrize(("factor", "unit"), [(1, "seconds"), (1000, "milliseconds")])
def test_cues_that_count_from_the_trials_start_are_named(tmp_path, factor, unit):
    def relative(day):
        cues = factor * (day.trials["go_cue_time"] - day.trials["start_time"])
        return {"trials": day.trials | {"go_cue_time": cues}}

    message = f"'go_cue_time' seems to count {unit} from each trial's start"
    with pytest.raises(InputError, match=message):
        scores(tmp_path, relative)
    assert message in driftline_("inspect", tmp_path / "data/a.nwb")


@pytest.mark.parametrize("year", [1, 1900, 1970, 2000, 2099])
def test_a_placeholder_date_is_refused_until_the_study_sets_it(clean, tmp_path, year):
    def undated(day):
        return {"start": day.start.replace(year, 1, 1)}

    save(replace(days()[0], **undated(days()[0])), tmp_path / "data/a.nwb")
    save(days()[1], tmp_path / "data/b.nwb")
    with pytest.raises(InputError, match=rf"a\.nwb: its date, {year:04}-01-01, .* data\.dates"):
        expand_file(write_study(tmp_path))
    with pytest.raises(InputError, match=r"a\.nwb: its date.* Correct its session_start_time"):
        driftline_("fit", *(tmp_path / "data").iterdir(), "--target", "x", "-o", tmp_path / "x")
    first_day = lambda day: undated(day) if day.start.day == 1 else {}  # noqa: E731
    assert scores(tmp_path, first_day, {"dates": {"A": "2020-01-01"}}) == clean
    assert read_rows(build(tmp_path / "study.yaml")["scores"])[-1]["days"] == "3"


def test_real_dates_may_lie_far_apart(clean, tmp_path):
    assert (
        scores(tmp_path, lambda day: {"start": day.start.replace(2004 + 4 * day.start.day, 5)})
        == clean
    )


@pytest.fixture(scope="module")
def reaching():
    """Two minutes of the simulator's cursor at 100 Hz, away from the origin."""
    return model.simulate(Simulation(units=2, trials=60), 0)[0].position + 20


def found_in(values, movement=True):
    return np.flatnonzero(outliers(values, np.arange(len(values)) / 100, 0.01, movement))


@pytest.mark.parametrize("value", [-32768, 9999, 1e30, -999, 0])
@pytest.mark.parametrize("length", [1, 200, 7000])
def test_a_lost_tracker_has_no_label_however_long_it_is_lost(reaching, value, length):
    values = reaching.copy()
    values[3000 : 3000 + length] = value
    found = found_in(values)
    assert set(range(3000, 3000 + length)) <= set(found) <= set(range(2990, 3010 + length))


def test_many_short_dropouts_cost_only_their_neighbours(reaching):
    values, lost = reaching.copy(), np.arange(50, len(reaching) - 50, 90)
    values[lost, 0] = -32768
    assert found_in(values).tolist() == sorted([*lost - 1, *lost, *lost + 1])


@pytest.mark.parametrize("fault", ["dropouts", "an offset", "noise"])
def test_faults_in_a_twentieth_of_the_samples_do_not_become_the_usual(reaching, fault):
    values, lost = reaching.copy(), np.arange(3000, 3600)
    if fault == "dropouts":
        lost = (np.arange(50, len(values) - 50, 80)[:, None] + np.arange(4)).ravel()
    noise = np.random.default_rng(0).normal(0, 500, (len(lost), 2))
    values[lost] = {"dropouts": 0, "an offset": values[lost] + 150, "noise": noise}[fault]
    found = found_in(values)
    assert set(lost) <= set(found)
    assert len(found) <= 2 * len(lost)


def test_rare_movements_stay_among_a_sensors_noise():
    values = np.random.default_rng(0).normal(0, 0.005, (60_000, 1))
    for start in range(300, 59_000, 9000):
        values[start : start + 50, 0] += 5 * np.sin(np.linspace(0, np.pi, 50)) ** 2
    assert len(found_in(values)) == 0


def test_a_leap_inside_the_range_has_no_label_but_a_fast_reach_stays(reaching):
    speed = np.linalg.norm(np.diff(reaching, axis=0), axis=1).max()
    values, away = reaching.copy(), np.sin(np.linspace(0, np.pi, 12)) ** 2
    values[3000:3012, 0] += 8 * speed * away  # with the reach under it, at most 3.3 times as fast
    assert len(found_in(values)) == 0
    values[3000:3012, 0] += 32 * speed * away
    assert set(range(3002, 3010)) <= set(found_in(values)) <= set(range(2990, 3022))


@pytest.mark.parametrize("bursts", [1, 3, 40])
def test_muscle_bursts_stay_and_a_placeholder_among_them_goes(bursts):
    rng = np.random.default_rng(0)
    values = np.abs(rng.normal(0, 0.01, (12_000, 4)))
    for start in rng.choice(11_000, bursts):
        values[start : start + 30, 1] *= 100
    assert len(found_in(values, movement=False)) == 0
    values[11_500:11_700] = -32768
    assert found_in(values, movement=False).tolist() == list(range(11_500, 11_700))


def test_steps_and_rest_are_no_faults(reaching):
    targets = np.repeat(np.random.default_rng(0).choice([-8.0, 0, 8], (60, 2)), 200, axis=0)
    mostly_rest = np.vstack([np.full((100_000, 2), 20.0), reaching])
    assert [len(found_in(each)) for each in (targets, mostly_rest)] == [0, 0]


def test_movement_is_told_from_muscle():
    assert all(is_movement(*each) for each in [("processing/behavior/xy", "cm"), ("hand", "a.u.")])
    assert not any(is_movement(*e) for e in [("hand_emg", ""), ("FDS", "mV"), ("envelope", "")])


def test_lost_tracking_scores_as_nan_does_and_is_counted(tmp_path):
    def lost(value):
        def change(series):
            data = series["data"].copy()
            data[499:701], data[500:700] = np.nan if np.isnan(value) else data[499:701], value
            return series | {"data": data}

        return lambda day: {"behaviour": change}

    assert scores(tmp_path / "a", lost(-32768)) == scores(tmp_path / "b", lost(np.nan))
    said = "202 samples of cursor_pos far outside its own range or speed"
    assert said in driftline_("inspect", tmp_path / "a/data/a.nwb")
    assert survey_of(tmp_path / "a")[0]["faults"][said[4:]] == 202


def test_no_derivative_crosses_a_jump_between_trials(tmp_path):
    position = np.arange(400.0)[:, None] % 20 + 1e-3 * np.arange(400)[:, None]  # 20 cm/s, then back
    path = write_binned(tmp_path / "a.nwb", tuned_counts(0)[0], position)
    day = read_day([path], Reading(), {"v": Target(series="cursor_pos", derivative=True)})
    velocity = day.part.targets["v"].labels[:, 0]
    assert np.flatnonzero(np.isnan(velocity)).tolist() == list(range(20, 400, 20))
    np.testing.assert_allclose(velocity[np.isfinite(velocity)], 20.02, atol=1e-3)


# Time and layout


def paused(edf, record, seconds):
    """The same samples as EDF+D, with every time from this record on made later."""
    edf, signals = bytearray(edf), int(edf[252:256])
    counts = np.frombuffer(bytes(edf), "S8", signals, 256 + 216 * signals).astype(int)
    edf[192:197] = b"EDF+D"
    for index in range(record, int(edf[236:244])):
        stop = 256 * (signals + 1) + 2 * counts.sum() * (index + 1)
        notes = slice(stop - 2 * counts[-1], stop)
        text = re.sub(
            rb"\+(\d+)", lambda n: b"+%d" % (int(n[1]) + seconds), edf[notes].rstrip(b"\0")
        )
        assert len(text) < 2 * counts[-1]
        edf[notes] = text.ljust(2 * counts[-1], b"\0")
    return edf


def test_a_pause_in_edf_is_a_gap_and_cues_keep_their_samples(tmp_path):
    write_edf(path := tmp_path / "a.edf", day=0, annotations=["T1", "T2"], channels=4)
    whole = read(path)
    path.write_bytes(paused(path.read_bytes(), 16, 30))
    found = read(path)
    assert np.flatnonzero(~found.valid).tolist() == list(range(16 * 160, 46 * 160))
    np.testing.assert_array_equal(found.signal[found.valid], whole.signal)
    starts = whole.trial_start_time.to_numpy()
    np.testing.assert_array_equal(found.trial_start_time, starts + 30 * (starts >= 16))
    path.write_bytes(paused(path.read_bytes(), 20, -5))
    with pytest.raises(InputError, match="start times are missing or overlap"):
        read(path)


def rewritten(path, change):
    with h5py.File(path, "r+") as file:
        change(file)
    return read(path, "cursor_pos")


def transpose(file, *paths):
    for path in paths:
        data, attributes = file[path]["data"][()], dict(file[path]["data"].attrs)
        del file[path]["data"]
        file[path].create_dataset("data", data=data.T).attrs.update(attributes)


SERIES = "acquisition/counts", "processing/behavior/cursor_pos"
LAYOUTS = {
    "time last": ({}, lambda file: transpose(file, *SERIES)),
    "time last, with timestamps": (
        {"signal": stamped, "behaviour": stamped},
        lambda file: transpose(file, *SERIES),
    ),
    "units in a module": ({"step": None}, lambda f: f.move("units", "processing/ecephys/Sorted")),
    "trials in a module": ({}, lambda f: f.move("intervals/trials", "processing/behavior/trials")),
    "trials under another name": (
        {},
        lambda f: f.move("intervals/trials", "intervals/Reach_Trials"),
    ),
    "behaviour as a stimulus": (
        {},
        lambda f: f.move(SERIES[1], "stimulus/presentation/cursor_pos"),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_file_is_read_as_it_says_it_lies(tmp_path, layout):
    changes, change = LAYOUTS[layout]
    expected = read(path := saved(tmp_path / "a.nwb", **changes), "cursor_pos")
    assert rewritten(path, change).equals(expected)


def test_an_axis_that_nothing_settles_is_not_guessed(tmp_path):
    def change(file):
        transpose(file, SERIES[0])
        file[SERIES[0]]["starting_time"].attrs["rate"] = 10.0
        del file[SERIES[0]]["electrodes"], file["general/extracellular_ephys/electrodes"]

    with pytest.raises(InputError, match=r"12 samples of \d+ columns.*time as the first axis"):
        rewritten(saved(tmp_path / "a.nwb"), change)


def test_two_tables_of_units_are_named_and_either_can_be_chosen(tmp_path):
    expected = read(path := saved(tmp_path / "a.nwb", step=None), "cursor_pos")
    with pytest.raises(InputError, match="one of: units, curated"):
        rewritten(path, lambda file: file.copy("units", "processing/ecephys/curated"))
    assert read(path, "cursor_pos", signal="Curated").equals(expected)


# Scale and copies


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"signal": times(20)}, "b: its signal is 2\\d times larger than in a"),
        ({"behaviour": times(10)}, "b: 'cursor_pos' is 9.8 times larger than in a"),
        ({"behaviour": times(0.01)}, "b: 'cursor_pos' is 100 times smaller than in a"),
    ],
)
def test_a_day_in_other_units_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        scores(tmp_path, on_second_day(lambda day: change))


def two_days(folder, counts, position, **options):
    """The second as given, after a first of 32 channels that differ in level."""
    write_binned(folder / "data/a.nwb", *wide_day(0), electrodes=[*range(1, 33)])
    options = {"electrodes": [*range(1, 33)]} | options
    write_binned(folder / "data/b.nwb", counts, position, day=1, **options)
    return build(write_study(folder))


def wide_day(seed):
    levels, position = np.random.default_rng(0).uniform(1, 9, 32), tuned_counts(0, 2400)[1]
    drive = 1 + 0.5 * np.tanh(position @ np.random.default_rng(1).normal(size=(2, 32)))
    return np.random.default_rng(seed).poisson(levels * drive), position


def test_the_same_spikes_in_other_bins_are_a_copy_but_the_same_task_is_not(tmp_path):
    counts, position = wide_day(0)
    late = np.random.default_rng(0).binomial(counts, 0.4)
    with pytest.raises(InputError, match="b: it holds the same signal as a"):
        two_days(tmp_path, counts - late + np.roll(late, 1, axis=0), position)
    two_days(tmp_path, *wide_day(1))


def test_ids_that_count_the_rows_from_one_are_known_by_the_levels(tmp_path):
    (counts, position), ids = wide_day(1), [*range(1, 32)]
    with pytest.raises(InputError, match="those after the first 10 were renumbered"):
        two_days(tmp_path, np.delete(counts, 10, axis=1), position, electrodes=ids)
    two_days(tmp_path, counts[:, :31], position, electrodes=ids)


def test_millimetres_are_named_even_on_a_day_of_smaller_movements(tmp_path):
    counts, position = wide_day(1)
    with pytest.raises(InputError, match="b: 'cursor_pos' is 6 times larger"):
        two_days(tmp_path, counts, 6 * position)


@pytest.mark.parametrize("value", [-32768, 65535])
def test_an_integers_placeholder_in_the_signal_is_a_gap(tmp_path, value):
    counts, position = wide_day(1)
    counts[100:140] = value
    recording = read(write_binned(tmp_path / "a.nwb", counts, position))
    assert np.flatnonzero(~recording.valid).tolist() == [*range(100, 140)]
    assert recording.signal.attrs["unit"] == "spikes"


def test_a_day_that_only_fires_faster_is_kept(clean, tmp_path):
    assert scores(tmp_path, on_second_day(lambda day: {"signal": times(4)}))[:2] == pytest.approx(
        clean[:2]
    )


def third_day(**changes):
    task, trains = model.simulate(Simulation(units=CHANNELS, trials=16), 5)
    start = days()[0].start + timedelta(5)
    day = replace(days()[0], start=start, trains=trains, position=task.position)
    return replace(day, **{"trials": task.trials | {"result": ["R"] * 16}} | changes)


def test_the_file_of_a_day_that_is_in_other_units_is_named(tmp_path):
    scores(tmp_path)
    save(
        third_day(start=days()[1].start + timedelta(hours=1), signal=times(20)),
        tmp_path / "data/c.nwb",
    )
    with pytest.raises(InputError, match=r"c\.nwb: its signal is \d+ times larger than in b\.nwb"):
        build(tmp_path / "study.yaml")


def test_an_eeg_run_in_other_units_is_named(tmp_path):
    for day, name in enumerate(("A/1", "A/2", "A/3", "B/1")):
        (path := tmp_path / f"data/{name}.edf").parent.mkdir(parents=True, exist_ok=True)
        write_edf(path, day=day, annotations=["T1", "T2"], channels=4)
    first = tmp_path / "data/A/1.edf"
    first.write_bytes(first.read_bytes().replace(b"uV      ", b"mV      "))
    data = {"files": "data/*/*.edf", "targets": {"hand": {"annotations": {"T1": "l", "T2": "r"}}}}
    protocol = {"kind": "cross-subject", "bin_ms": None}
    with pytest.raises(InputError, match=r"1\.edf: its signal is 1,000 times larger than in \d"):
        build(write_study(tmp_path, data=data, protocol=protocol, methods=["eegnet"]))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"step": None},
        {"signal": times(3)},
        {"trains": days()[0].trains[5:], "electrodes": [*range(6, 13)]},
    ],
)
def test_a_copied_day_is_refused_however_it_was_saved(tmp_path, changes):
    scores(tmp_path)
    save(replace(days()[0], start=third_day().start, **changes), tmp_path / "data/again.nwb")
    with pytest.raises(InputError, match="again: it holds the same signal as a, "):
        build(tmp_path / "study.yaml")


@given(st.integers(0, 99), st.sampled_from([0.03, 0.5, 12]))
def test_only_a_shared_stretch_is_a_copy(seed, rate):
    rng = np.random.default_rng(seed)
    one, other = rng.poisson(rate, (2, 4000, 12)).astype(float)
    hum = 5 * np.sin(np.arange(4000) * 2 * np.pi * 60 / 160)
    one[:, 0], one[:, 1:5] = other[:, 0], hum[:, None]
    other[:, 1:5] = one[:, 1:5]
    piece = 2.5 * one[1000:, ::-1] + 1
    assert fingerprints.copies([*map(fingerprints.fingerprints, (one, other, piece))]) == {2: 0}


def test_init_leaves_out_what_a_study_would_refuse(tmp_path):
    scores(tmp_path)
    later = [days()[0].start + timedelta(each) for each in range(10, 14)]
    folder = tmp_path / "data"
    save(replace(days()[0], start=later[0]), folder / "0-copy.nwb")
    save(third_day(start=later[1], signal=times(20)), folder / "hertz.nwb")
    save(third_day(start=later[2].replace(year=1970)), folder / "undated.nwb")
    noise = np.random.default_rng(0).permutation
    save(
        third_day(start=later[3], behaviour=lambda s: s | {"data": noise(s["data"])}),
        folder / "x.nwb",
    )
    study = init(folder, tmp_path / "own.yaml")
    assert sorted(load_study(study).data.exclude) == [
        "0-copy.nwb",
        "hertz.nwb",
        "undated.nwb",
        "x.nwb",
    ]
    for why in "same signal as a.nwb", "in other units", "is a placeholder", "can be decoded":
        assert why in study.read_text()


# One bad unit


def nan_after(seconds, column):
    def change(series):
        data = series["data"].astype(float)
        data[round(seconds * series["rate"]) :, column] = np.nan
        return series | {"data": data}

    return change


def with_train(day, train):
    return [train, *day.trains[1:]]


BAD_UNITS = {
    "seen briefly": lambda day: {"step": None, "observed": {0: [[0.0, 3.0]]}},
    "mostly NaN": lambda day: {"signal": nan_after(3, 0)},
    "a stray time": lambda day: {
        "step": None,
        "trains": with_train(day, np.r_[day.trains[0], 1e9]),
    },
    "in milliseconds": lambda day: {"step": None, "trains": with_train(day, 1000 * day.trains[0])},
    "restarting": lambda day: {"step": None, "trains": with_train(day, day.trains[0] % 17)},
}


@pytest.fixture(scope="module")
def without_a_unit(tmp_path_factory):
    return scores(
        tmp_path_factory.mktemp("silent"), lambda day: {"trains": with_train(day, np.zeros(0))}
    )


@pytest.mark.parametrize("fault", BAD_UNITS)
def test_a_bad_unit_costs_that_unit_alone(without_a_unit, tmp_path, fault):
    assert scores(tmp_path, BAD_UNITS[fault]) == without_a_unit
    assert f"{DROPPED}: 1" in survey_of(tmp_path)[0]["warnings"]


def test_a_little_time_is_given_up_before_any_unit():
    observed = np.ones((4, 96), dtype=bool)
    observed[0, :8], observed[1, 20:] = False, False
    kept, shared = worth_keeping(np.packbits(observed, axis=1))
    assert kept.tolist() == [True, False, True, True]
    assert np.unpackbits(shared).tolist() == observed[0].tolist()


def test_the_console_and_the_report_say_when_much_is_lost(tmp_path):
    def change(day):
        if day.start.day == 1:
            return {"behaviour": nan_after(27, 0)}
        cues = np.where(np.arange(16) % 2, day.trials["go_cue_time"], -1)
        gap = [[0.0, 5.0], [15.0, len(day.position) / 100]]
        return {"step": None, "observed": gap, "trials": day.trials | {"go_cue_time": cues}}

    scores(tmp_path, change)
    write_study(tmp_path, protocol={"window": {"from": "go_cue_time"}})
    expected = [
        r"a: .{1,5}cursor_pos.{1,5} is known in only 7\d% of the observed bins",
        r"b: only 2\d s of its 3\d s were observed",
        r"b: 10 of 16 trials were dropped: .*8 trials with no time for their window",
        r"b: only [\d.]+ s in 3 trials are scored",
    ]
    for _ in "computed", "stored":
        said = command("run", "study.yaml", cwd=tmp_path).stdout
        assert [each for each in expected if not re.search(f"Warning: {each}", said)] == []
    page = (tmp_path / "results/small/report.html").read_text()
    assert all(re.search(each, page) for each in expected)


def test_behaviour_on_another_clock_is_told_by_a_study_and_by_inspect(tmp_path):
    late = lambda series: series | {"data": np.roll(series["data"], 1130, axis=0)}  # noqa: E731
    scores(tmp_path, on_second_day(lambda day: {"behaviour": late}))
    first, second = ([w for w in day["warnings"] if "decoded" in w] for day in survey_of(tmp_path))
    assert (first, len(second)) == ([], 1)
    assert "shares the signal's clock" in driftline_("inspect", tmp_path / "data/b.nwb")
    assert "can be decoded" not in driftline_("inspect", tmp_path / "data/a.nwb")
