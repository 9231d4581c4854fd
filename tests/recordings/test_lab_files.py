"""However a recording is saved, its scores are the same; what is lost is counted."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import h5py
import numpy as np
import pytest
from support import build, command, r2_of, read, read_rows, write_study
from support.lab import CHANNELS, SILENT, days, save, saved, scores, stamped

from driftline.bundle import Bundle
from driftline.config.load import load_study
from driftline.errors import InputError
from driftline.workflow.graph.expand import expand_file

rng = np.random.default_rng(0)


def channels(order, **more):
    return lambda day: {
        "trains": [day.trains[i] for i in order],
        "electrodes": [i + 1 for i in order],
        **more,
    }


def converted(series, gain, offset):
    data = (series["data"] - offset) / gain
    return series | {"data": data, "conversion": np.float32(gain), "offset": np.float32(offset)}


def two_units_each(day):
    return {
        "step": None,
        "trains": [t[half::2] for half in (0, 1) for t in day.trains],
        "electrodes": day.electrodes * 2,
    }


def later(day, seconds=1000.0):
    shift = lambda series: series | {"starting_time": seconds}  # noqa: E731
    trials = {name: each + seconds if "time" in name else each for name, each in day.trials.items()}
    return {"signal": shift, "behaviour": shift, "trials": trials}


SAME = {
    "timestamps": lambda day: {"signal": stamped, "behaviour": stamped},
    "conversion and offset": lambda day: {
        "signal": lambda series: converted(series, 0.1, -0.7),
        "behaviour": lambda series: converted(series, 0.25, 0.0),
    },
    "another order": channels(rng.permutation(CHANNELS)),
    "another order, by label": lambda day: channels(rng.permutation(CHANNELS), labels=True)(day),
    "silent ones left out": channels([i for i in range(CHANNELS) if i != SILENT]),
    "finer counts": lambda day: {"step": 0.01},
    "a later clock": later,
    "spike times": lambda day: {"step": None},
    "spike times on one day": lambda day: {"step": None} if day.start.day == 1 else {},
    "shuffled spike times": lambda day: {
        "step": None,
        "trains": [*map(rng.permutation, day.trains)],
    },
    "merged clusters": lambda day: {
        "step": None,
        "trains": [np.r_[t[::2], t[1::2]] for t in day.trains],
    },
    "placeholder spikes": lambda day: {
        "step": None,
        "trains": [np.r_[-1, -1, t, np.nan] for t in day.trains],
    },
    "obs_intervals": lambda day: {
        "step": None,
        "observed": [[0.0, 9.0], [9.0, len(day.position) / 100]],
    },
    "repeated rows": lambda day: {
        "signal": lambda s: stamped(s, lambda *both: [np.insert(a, 9, a[9], axis=0) for a in both]),
        "behaviour": lambda s: stamped(
            s, lambda *both: [np.insert(a, 9, a[9], axis=0) for a in both]
        ),
    },
    "shuffled trials": lambda day: {
        "trials": {name: list(each)[::-1] for name, each in day.trials.items()}
    },
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    found = scores(tmp_path_factory.mktemp("clean"))
    assert min(found[:4]) > 0.05
    return found


@pytest.mark.parametrize("way", SAME)
def test_the_same_scores(clean, tmp_path, way):
    assert scores(tmp_path, SAME[way]) == clean


def test_the_same_scores_from_sorted_units_pooled_by_electrode(clean, tmp_path):
    assert scores(tmp_path, two_units_each, data={"match": "electrode"}) == clean


def test_the_same_scores_under_other_names_and_letter_case(clean, tmp_path):
    def renamed(day):
        names = {"result": "Issue", "go_cue_time": "Départ"}
        return {
            "names": ("TX", "Hand XY"),
            "trials": {names.get(k, k): v for k, v in day.trials.items()},
        }

    data = {
        "files": "DATA\\*.NWB",
        "signal": "tx",
        "trials": {"issue": "r"},
        "targets": {"v": {"Derivative_Of": "hand xy"}},
    }
    assert scores(tmp_path, renamed, data, {"window": {"From": "DÉPART"}}) == clean


def test_driftlines_own_words_take_any_case(tmp_path):
    text = """
        data: {source: {FALCON-h1: {split: Held-In}}, match: None}
        protocol: {smoothing: {kind: Gaussian}}
        methods: [UnSPC, Wiener: {Access: Oracle}]"""
    (tmp_path / "a.yaml").write_text(text.lower())
    lower = load_study(tmp_path / "a.yaml")
    (tmp_path / "a.yaml").write_text(text.replace("data", "Data"))
    assert load_study(tmp_path / "a.yaml") == lower


def test_an_awkward_path_and_a_windows_study_go_through_the_command_line(clean, tmp_path):
    folder = tmp_path / "Größe {day} [2020] $HOME 'é'"
    scores(folder)
    study = json.loads((folder / "study.yaml").read_text())
    study["data"]["files"] = f"..\\{folder.name}\\data\\*.nwb"
    text = json.dumps(
        study | {"name": "é {x}", "methods": study["methods"][:1]}, indent=1, ensure_ascii=False
    )
    (folder / "study.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    command("run", folder / "study.yaml", "--out", folder / "out {a}", cwd=tmp_path)
    assert r2_of({"scores": folder / "out {a}/é {x}/scores.csv"}) == clean[:4]


def test_spike_band_power_decodes_alike_at_any_rate(tmp_path):
    def power(repeats):
        def change(series):
            return {
                "data": 1e-12 * (9 + series["data"].repeat(repeats, axis=0)),
                "rate": 20.0 * repeats,
            }

        return lambda day: {"signal": change}

    slow, fast = (scores(tmp_path / str(repeats), power(repeats))[:4] for repeats in (1, 100))
    assert fast == pytest.approx(slow, abs=1e-4)
    assert min(slow) > 0.05


def without(first, stop):
    return lambda series: stamped(
        series, lambda t, data: (t[(t < first) | (t >= stop)], data[(t < first) | (t >= stop)])
    )


def with_nan(series):
    data = series["data"].astype(float)
    data[round(5 * series["rate"]) : round(7 * series["rate"]), 0] = np.nan
    return series | {"data": data}


def paused():
    return [train[(train < 5) | (train >= 7)] for train in days()[0].trains]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"signal": without(5, 7)}, "bins in gaps of the signal"),
        ({"signal": with_nan}, "bins with NaN in the signal"),
        ({"behaviour": without(5, 7)}, "bins without cursor_pos"),  # brainsets 140
        ({"behaviour": with_nan}, "bins without cursor_pos"),
        (
            {"step": None, "observed": [[0.0, 5.0], [7.0, 30.0]]},
            "bins outside the observed intervals",
        ),  # nwbinspector 286
        (
            {"step": None, "observed": [[0.0, 5.0], [7.0, np.inf]]},
            "bins outside the observed intervals",
        ),
        ({"trains": paused()}, "bins in which the whole array was silent"),
        ({"trains": paused(), "step": None}, "bins in which the whole array was silent"),
    ],
)
def test_lost_time_is_invalid_and_counted(tmp_path, changes, fault):
    recording = read(saved(tmp_path / "a.nwb", **changes), "cursor_pos").isel(time=slice(600))
    usable = recording.valid & recording.behaviour.notnull().all("output")
    assert np.flatnonzero(~usable).tolist() == list(range(100, 140))
    assert recording.attrs["faults"][fault] == 40


def test_the_report_counts_faults_and_shows_the_data(tmp_path):
    scores(tmp_path, lambda day: {"signal": without(5, 7)} if day.start.day > 1 else {})
    report = build(tmp_path / "study.yaml", report=True)["report"]
    assert (
        "<td>b</td><td>40 bins in gaps of the signal</td>" in (report / "report.html").read_text()
    )
    first = read_rows(report / "tables/recordings.csv")[0]
    assert [first[key] for key in ("channels", "alive", "trials", "calibration_trials")] == [
        "12",
        "11",
        "16",
        "7",
    ]
    rates = [100 * len(train) / len(days()[0].position) for train in days()[0].trains if len(train)]
    assert float(first["median_level"]) == pytest.approx(np.median(rates), rel=1e-4)
    assert (report / "figures/data.pdf").exists()


def test_behaviour_on_another_clock_is_resampled(tmp_path):
    """nlb_tools 14 assumed aligned streams, and pynwb 2245 multiplied by the rate."""

    def camera(series):
        stored, times = (
            np.arange(len(series["data"])) / 100,
            np.arange(0.013, len(series["data"]) / 100, 1 / 59.94),
        )
        data = np.column_stack([np.interp(times, stored, axis) for axis in series["data"].T])
        return {"data": data, "rate": 59.94, "starting_time": 0.013}

    plain = read(saved(tmp_path / "a.nwb"), "cursor_pos")
    other = read(saved(tmp_path / "b.nwb", behaviour=camera), "cursor_pos")
    # At 30 cm/s, 0.12 cm is 4 ms.
    np.testing.assert_allclose(other.behaviour[1:-1], plain.behaviour[1:-1], atol=0.12)
    assert other.attrs["faults"]["samples of cursor_pos resampled to the bins"] > 1000


def test_a_single_precision_rate_does_not_drift(tmp_path):
    path = saved(tmp_path / "a.nwb", step=0.03)
    with h5py.File(path, "r+") as file:
        file["acquisition/counts/starting_time"].attrs["rate"] = np.float32(1 / 0.03)
    assert read(path).attrs["bin_s"] == 0.03


def test_an_old_file_with_an_unknown_namespace_opens(tmp_path):
    """pynwb 1415"""
    path = saved(tmp_path / "a.nwb")
    with h5py.File(path, "r+") as file:
        del file["specifications"]
        file.attrs["nwb_version"] = "2.0b"
        file["acquisition/counts"].attrs.update(namespace="ndx-gone", neurodata_type="LabCounts")
        for name in ("offset", "conversion"):
            del file["acquisition/counts/data"].attrs[name]
    np.testing.assert_array_equal(read(path).signal, days()[0].counts())


@pytest.mark.parametrize(
    ("changes", "reading", "message"),
    [
        (
            {"trains": [t % 17 for t in days()[0].trains], "step": None},
            {},
            "row 0 of its units start again",
        ),  # nwbinspector 394
        (
            {"behaviour": lambda s: stamped(s, lambda t, data: (t % 17, data))},
            {},
            "go back from 16.99 s to 0 s",
        ),
        (
            {"trains": [np.r_[t, 1e9] for t in days()[0].trains], "step": None},
            {},
            "The limits are 20,000,000 bins.*stray time",
        ),
        ({}, {"bin_ms": 120}, "50 ms bins do not divide 120 ms.*50, 100, 150"),
        ({"signal": lambda s: s | {"rate": 30e3}}, {"signal": "counts"}, "raw voltage"),
    ],
)
def test_what_cannot_be_read_right_is_refused(tmp_path, changes, reading, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path / "a.nwb", **changes), "cursor_pos", **reading)


def test_two_candidates_are_listed_and_voltage_is_never_read(tmp_path, monkeypatch):
    path = saved(tmp_path / "a.nwb", step=None)
    with h5py.File(path, "r+") as file, h5py.File(saved(tmp_path / "b.nwb")) as other:
        for name, rate in ("sbp", 20.0), ("raw", 30e3):
            other.copy("acquisition/counts", file["acquisition"], name)
            file[f"acquisition/{name}/starting_time"].attrs["rate"] = rate
        file["units/waveforms"] = np.zeros((9, 48))
    with pytest.raises(InputError, match=r"2 series that could.*one of: units, sbp\.$"):
        read(path)
    touched, get = set(), h5py.Dataset.__getitem__
    monkeypatch.setattr(
        h5py.Dataset,
        "__getitem__",
        lambda self, *a, **k: touched.add(self.name) or get(self, *a, **k),
    )
    read(path, "cursor_pos", signal="units")
    assert "/units/spike_times" in touched
    assert not touched & {"/units/waveforms", "/acquisition/raw/data", "/acquisition/sbp/data"}


def test_files_without_trials_are_split_by_time(tmp_path):
    assert (
        min(scores(tmp_path, lambda day: {"trials": {}}, {"trials": {}}, {"window": {}})[:4]) > 0.05
    )


def halves(day):
    """As two runs, each on a clock that starts at zero. The second lacks a channel."""
    cut = round(day.trials["start_time"][8], 1) - 0.1
    for run, (first, stop) in enumerate([(0, cut), (cut, len(day.position) / 100)]):
        kept = [i for i in range(CHANNELS) if i != SILENT or not run]
        rows = slice(8 * run, 8 * run + 8)
        trials = {
            name: each[rows] - first if "time" in name else each[rows]
            for name, each in day.trials.items()
        }
        if run:
            trials["result"] = [each.replace("F", "Failed to hold") for each in trials["result"]]
        yield replace(
            day,
            start=day.start + timedelta(hours=run),
            trains=[
                day.trains[i][(day.trains[i] >= first) & (day.trains[i] < stop)] - first
                for i in kept
            ],
            electrodes=[i + 1 for i in kept],
            position=day.position[round(100 * first) : round(100 * stop)],
            trials=trials,
        )


def test_a_day_may_be_several_files(tmp_path):
    for folder, split in ("whole", lambda day: [day]), ("runs", halves):
        for name, day in zip("ab", days(), strict=True):
            for run, each in zip((2, 10), split(day), strict=False):
                save(each, tmp_path / folder / f"data/{name}{run}.nwb")
    protocol = {"window": {"from": "go_cue_time"}, "calibration": 0.25}
    whole, runs = (
        build(write_study(tmp_path / each, protocol=protocol)) for each in ("whole", "runs")
    )

    def in_windows(built, name, key):
        arrays = Bundle.load(built[name]).arrays
        return np.concatenate([arrays[key][start:stop] for start, stop in arrays["windows"]])

    for name, key in ("test signal/b2", "signal"), ("test labels/position/b2", "labels"):
        np.testing.assert_allclose(
            in_windows(runs, name, key), in_windows(whole, name, key), atol=1e-6
        )
    assert len(Bundle.load(runs["test signal/b2"]).arrays["segments"]) == 2
    assert r2_of(runs) == pytest.approx(r2_of(whole), abs=0.02)
    results = read(tmp_path / "runs/data/a10.nwb").trial_result  # xarray 2789: text was cut short
    assert "Failed to hold" in results

    def names(**data):
        rows = (
            expand_file(write_study(tmp_path / "runs", data=data))
            .graph.tasks["survey"]
            .settings["rows"]
        )
        return [row["recording"] for row in rows]

    assert (names(), names(group="file")) == (["a2", "b2"], ["a2", "a10", "b2", "b10"])
    with pytest.raises(InputError, match="nothing says how their channels correspond"):
        build(write_study(tmp_path / "runs", data={"match": "none"}))


def test_another_export_of_a_day_is_refused_under_any_date(tmp_path):
    scores(tmp_path)
    day = days()[1]
    export = replace(
        day, **channels([7, 3, 1, 0, 2, 5, 6, 8, 9, 10, 11])(day), signal=without(0, 20)
    )
    save(export, tmp_path / "data/export.nwb")
    with pytest.raises(InputError, match=r"export\.nwb: it holds the same signal as b\.nwb"):
        build(tmp_path / "study.yaml")
    save(replace(export, start=day.start + timedelta(9)), tmp_path / "data/export.nwb")
    with pytest.raises(InputError, match="export: it holds the same signal as b, "):
        build(tmp_path / "study.yaml")


def faults_of(folder):
    return [row["faults"] for row in json.loads(build(folder / "study.yaml")["survey"].read_text())]


def test_stretches_on_one_clock_are_joined_in_its_order(tmp_path):
    for name, day in zip("ab", days(), strict=True):
        for part, (first, stop) in ("morning", (20, 99)), ("afternoon", (0, 20)):
            save(replace(day, signal=without(first, stop)), tmp_path / f"data/{name}_{part}.nwb")
    signal = Bundle.load(build(write_study(tmp_path))["calibration signal/a_afternoon"]).arrays[
        "signal"
    ]
    np.testing.assert_array_equal(signal[:100], days()[0].counts()[:100])


def test_dropped_trials_are_counted_by_reason(tmp_path):
    def spoilt(day):
        trials = {name: np.array(each) for name, each in day.trials.items()}
        trials["go_cue_time"][0], trials["stop_time"][1] = np.nan, trials["stop_time"][9]
        trials["stop_time"][8] = trials["go_cue_time"][9] + 0.3
        return {
            "trials": trials | {"result": ["R"] * 16},
            "signal": without(trials["start_time"][14], 99),
        }

    scores(tmp_path, spoilt)
    found = faults_of(tmp_path)[0]
    assert [count for what, count in found.items() if "trials" in what] == [1, 2, 1, 1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda day: {"subject": f"monkey {day.start.day}"},
            r"several subjects \(monkey 1, monkey 4",
        ),
        (
            lambda day: {
                "trains": day.trains[day.start.day :],
                "electrodes": [*range(CHANNELS - day.start.day)],
            },
            "known only by row number, and there are 11 from 0 and 8 from 0",
        ),
        (
            lambda day: {"step": None, "trains": [1000 * each for each in day.trains]},
            "times are in seconds",
        ),
        (lambda day: {"behaviour": lambda series: series | {"rate": 0.01}}, "rates in Hz"),
    ],
)
def test_what_would_give_wrong_scores_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        scores(tmp_path, change)


def test_labels_identify_electrodes_even_if_a_few_repeat(tmp_path):
    path = saved(tmp_path / "a.nwb", labels=True)
    with h5py.File(path, "r+") as file:
        file["general/extracellular_ephys/electrodes/label"][:2] = ["nc", "nc"]
    np.testing.assert_array_equal(
        read(path).signal.sel(channel="electrode [array] elec3"), days()[0].counts()[:, 2]
    )


@pytest.mark.parametrize(
    ("source_days", "expected"),
    [
        ("day1", {"day1>day0": -1, "day1>day9": 8}),
        ("Rolling", {"day0>day1": 1, "day0+day1>day9": 8}),
        (
            "pairs",
            {
                "day0>day1": 1,
                "day0>day9": 9,
                "day1>day0": -1,
                "day1>day9": 8,
                "day9>day0": -9,
                "day9>day1": -8,
            },
        ),
    ],
)
def test_source_days_reach_the_report(simulated_days, tmp_path, source_days, expected):
    shutil.copytree(simulated_days, tmp_path / "data")
    report = build(write_study(tmp_path, protocol={"source_days": source_days}), report=True)[
        "report"
    ]
    rows = [
        r for r in read_rows(report / "scores.csv") if (r["role"], r["metric"]) == ("new", "r2")
    ]
    assert {f"{row['source']}>{row['recording']}": int(row["days"]) for row in rows} == expected
    mean = float(read_rows(report / "tables/summary.csv")[0]["r2"])
    assert mean == pytest.approx(np.mean([float(row["value"]) for row in rows]), abs=1e-6)


def test_a_hole_anywhere_in_a_file_gives_no_raw_error(tmp_path):
    path = saved(tmp_path / "a.nwb")
    whole, refused = path.read_bytes(), 0
    for start in range(0, len(whole), len(whole) // 20):
        path.write_bytes(whole[:start] + bytes(2000) + whole[start + 2000 :])
        try:
            read(path, "cursor_pos")
        except InputError:
            refused += 1
    assert refused > 1
