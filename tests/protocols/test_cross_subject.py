"""Leaving one person out, their rest, and the filters, on EDF files made here."""

import json
import subprocess
import sys
from collections import Counter
from itertools import product

import edfio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, build, quick, read_rows, write_study

from driftline.bundle import Bundle
from driftline.config.load import load_study
from driftline.config.locate import study_file
from driftline.errors import InputError
from driftline.onboarding import template
from driftline.protocols.filtering import DELAY, band_passed, resampled
from driftline.workflow.graph.expand import expand_file

NAMES = ("C3", "Cz", "C4")
TRIALS, TRIAL_S, REST_S = 12, 6, 3.1  # Rest comes first, and cues fall between most rates' samples.
DATA = {
    "files": "*/*.edf",
    "rest": "T0",
    "targets": {"hand": {"annotations": {"T1": "l", "T2": "r"}}},
}
PROTOCOL = {"kind": "cross-subject", "calibration": 0.34, "bin_ms": ""}
PROTOCOL |= {"window": {"offset_ms": 300, "length_ms": 2400}}
ADAPTING = ["riemann", quick("eegnet-bcm", epochs=2), quick("eegnet-restl", epochs=2)]


def write_person(folder, number, rate=160, names=NAMES, rest="T0", change=None, rest_from=0):
    """Sums of sines, so that any rate samples one signal. A cue starts a rhythm on one side."""
    rng, times = np.random.default_rng(number), np.arange(TRIALS * TRIAL_S * rate) / rate
    waves = 2 * np.pi * (rng.uniform(1, 25, (3, 30, 1)) * times + rng.random((3, 30, 1)))
    microvolts, classes = 300 + 3 * np.sin(waves).sum(axis=1), np.arange(TRIALS) % 2
    in_task = np.sin(np.pi * (times % TRIAL_S - REST_S).clip(0) / (TRIAL_S - REST_S)) ** 2
    side = 2 * classes[(times // TRIAL_S).astype(int)]
    microvolts[side, np.arange(len(times))] += 40 * in_task * np.sin(2 * np.pi * 11 * times)
    marks = [(TRIAL_S * i + REST_S, TRIAL_S - REST_S, f"T{1 + c}") for i, c in enumerate(classes)]
    marks += [(TRIAL_S * i, REST_S, rest) for i in range(rest_from, TRIALS)]
    if change:
        marks = change(microvolts, times, marks) or marks
    signals = [
        edfio.EdfSignal(
            microvolts[[each.upper() for each in NAMES].index(name.upper().strip("."))],
            rate,
            label=name,
            physical_dimension="uV",
            physical_range=(0, 600),
        )
        for name in names
    ]
    (folder / f"P{number}").mkdir(parents=True, exist_ok=True)
    annotations = [edfio.EdfAnnotation(*each) for each in marks]
    edfio.Edf(signals, annotations=annotations).write(folder / f"P{number}/run.edf")


def study_of(folder, methods=("riemann",), data=None, protocol=None, people=3, top=None, **last):
    """The last person is written with `last`."""
    for number in range(1, people + 1):
        write_person(folder, number, **(last if number == people else {}))
    return write_study(
        folder,
        data=DATA | (data or {}),
        protocol=PROTOCOL | (protocol or {}),
        methods=[*methods],
        seeds=1,
        **(top or {}),
    )


@given(st.floats(1, 13), st.floats(1, 25), st.floats(0, 1))
def test_resampling_delays_a_sine_and_keeps_its_size(ratio, hertz, offset):
    times, places = np.arange(3000) / (80 * ratio), offset + ratio * np.arange(200)
    found = resampled(np.sin(2 * np.pi * hertz * times)[:, None], places, ratio)[:, 0]
    expected = np.sin(2 * np.pi * hertz * (places / ratio - DELAY) / 80)
    np.testing.assert_allclose(found[2 * DELAY + 1 :], expected[2 * DELAY + 1 :], atol=2e-3)


def test_mains_hum_does_not_alias():
    hum = np.sin(2 * np.pi * np.arange(5000)[:, None] * [50, 60] / 500)
    assert np.abs(resampled(hum, 6.25 * np.arange(700), 6.25)[2 * DELAY :]).max() < 3e-4


def test_the_band_pass_has_butterworths_gains_and_ignores_an_offset():
    sines = np.sin(2 * np.pi * np.arange(1600)[:, None] * [2, 8, 15, 30] / 80)
    found = band_passed(1e4 + sines, (8, 30), 80)
    np.testing.assert_allclose(found[800:].std(axis=0), [0, 0.5, 0.5**0.5, 0.5], atol=2e-3)
    np.testing.assert_allclose(found, band_passed(sines, (8, 30), 80), atol=1e-6)


def test_filters_read_nothing_later_and_nothing_before_their_stretch():
    signal, places = np.random.default_rng(0).normal(size=(900, 2)), 100.5 + 2.5 * np.arange(300)
    other = signal.copy()
    other[:101] = other[601:] = 99
    one, two = (band_passed(resampled(x, places, 2.5), (1, 40), 80) for x in (signal, other))
    np.testing.assert_array_equal(one[places < 601], two[places < 601])
    assert not np.allclose(one, two)


def test_each_person_is_decoded_from_the_others_and_the_report_speaks_of_people(tmp_path):
    leaky = {"riemann": {"variants": {"papers": {"split": "interleaved"}}}}
    built = build(study_of(tmp_path, [leaky]), report=True)
    rows = [row for row in read_rows(built["report"] / "scores.csv") if row["metric"] == "accuracy"]
    assert {(row["source"], row["recording"]) for row in rows} == {
        ("P2+P3", "P1"),
        ("P1+P3", "P2"),
        ("P1+P2", "P3"),
    }
    keys = "variant", "access", "leaky", "labelled_seconds", "unlabelled_seconds", "scored_seconds"
    assert {tuple(row[key] for key in keys) for row in rows} == {
        ("default", "rest", "False", "0.0", "12.4", "19.2"),
        ("unadapted", "zero-shot", "False", "0.0", "0.0", "19.2"),
        ("papers", "rest", "True", "0.0", "37.2", "19.2"),
    }
    assert min(float(row["value"]) for row in rows) > 0.7
    assert read_rows(built["report"] / "tables/summary.csv")[0]["days"] == "3"  # on one date
    (gain,) = read_rows(built["report"] / "tables/rest-hand.csv")
    before, after = (
        np.mean([float(row["value"]) for row in rows if row["variant"] == variant])
        for variant in ("unadapted", "default")
    )
    found = [float(gain[key]) for key in ("before", "after", "difference")]
    assert found == pytest.approx([before, after, after - before], abs=1e-5)
    page = (built["report"] / "report.html").read_text()
    assert "held-out people" in page
    assert "later day" not in page
    assert "cues included): riemann (papers)" in page


def test_a_recording_is_filtered_once_however_many_folds_and_networks(tmp_path):
    def filtered(people, methods):
        tasks = expand_file(study_of(tmp_path, methods, people=people)).graph.tasks
        steps = [task for task in tasks.values() if "waveform" in task.step]
        return set(Counter(task.inputs["recording"] for task in steps).values())

    # Its calibration and test parts, the whole of it, and the rest in the first and the last.
    assert filtered(2, ["eegnet-bcm"]) == filtered(5, ["eegnet-bcm", "cram", "eegnet-restl"]) == {5}


def models_of(folder, methods=ADAPTING, **last):
    """What the runs made for the last person."""
    study = study_of(folder, methods, protocol={"held_out": "P3"}, **last)
    objects = build(study)
    return {
        (row["stage"], row["method"], row["variant"]): Bundle.load(objects[row["task"]]).arrays
        for row in expand_file(study).timed
    }


def is_same(one, other):
    return all(np.array_equal(one[name], other[name]) for name in one)


def test_only_the_early_rest_of_the_held_out_person_reaches_a_model(tmp_path):
    def scramble(chosen):
        def change(microvolts, times, marks):
            microvolts[:, chosen(times)] = np.random.default_rng(0).uniform(
                0, 600, chosen(times).sum()
            )
            return [(a, b, {"T1": "T2", "T2": "T1"}.get(text, text)) for a, b, text in marks]

        return change

    def is_early_rest(times):
        return (times % TRIAL_S < REST_S - 1e-6) & (times < 4 * TRIAL_S)

    methods = [*ADAPTING, {"riemann": {"variant": "leaky", "split": "interleaved"}}]
    plain = models_of(tmp_path / "plain", methods)
    others = models_of(tmp_path / "a", methods, change=scramble(lambda t: ~is_early_rest(t)))
    assert {key for key in plain if is_same(plain[key], others[key])} == {
        key for key in plain if key[0] == "fit" or (key[0], key[2]) == ("adapt", "default")
    }
    rest = models_of(tmp_path / "b", methods, change=scramble(is_early_rest))
    assert {key for key in plain if is_same(plain[key], rest[key])} == {
        key for key in plain if key[0] == "fit" or "unadapted" in key[2]
    }


def test_other_rates_and_spellings_give_the_same_result(tmp_path):
    plain = models_of(tmp_path / "plain")
    renamed = models_of(tmp_path / "renamed", names=("c4..", "C3.", "CZ"))
    assert all(is_same(plain[key], renamed[key]) for key in plain)
    for rate in 128, 250:
        other = models_of(tmp_path / str(rate), rate=rate)
        for key in (key for key in plain if key[0] == "predict"):
            np.testing.assert_allclose(
                other[key]["predictions"], plain[key]["predictions"], atol=0.01
            )


def test_rest_within_trials_ends_at_the_cue_unless_it_is_the_papers(tmp_path):
    study = load_study(study_file("restl"))
    assert study.data.rest.length_ms == 3000
    content = {"source": "bci-iv-2a", "rest": {"from": "start_time", "length_ms": 3000}}
    leaky = {"riemann": {"variants": {"papers": {"split": "interleaved"}}}}
    protocol = {"kind": "cross-subject", "window": {"offset_ms": 3000, "length_ms": 3000}}
    path = tmp_path / "study.yaml"
    path.write_text(json.dumps({"data": content, "protocol": protocol, "methods": [leaky]}))
    rows = read_rows(build(path, rehearse=True)["scores"])
    # Of 32 trials, 19 calibrate.
    assert {row["variant"]: float(row["unlabelled_seconds"]) for row in rows} == {
        "default": 19 * 2,
        "papers": 32 * 3,
        "unadapted": 0,
    }


def remarked(change):
    return lambda microvolts, times, marks: [change(*each) for each in marks]


@pytest.mark.parametrize(
    "change",
    [
        remarked(lambda at, lasts, text: (at, 5 if text == "T0" else lasts, text)),
        remarked(lambda at, lasts, text: (at, 5 if text == "T0" else None, text)),
        remarked(
            lambda at, lasts, text: (
                (at, 5, text) if text == "T0" else (at, None, text if at > 6 else "T3")
            )
        ),
        lambda microvolts, times, marks: [*marks, (0, times[-1], "run")],
    ],
    ids=["over the cue", "point cues", "a cue that is not scored", "inside a longer annotation"],
)
def test_annotated_rest_ends_at_the_cue(tmp_path, change):
    rows = read_rows(
        build(study_of(tmp_path, change=change, protocol={"calibration": 0.37}))["scores"]
    )
    stretches = {
        float(row["unlabelled_seconds"]) / REST_S for row in rows if row["access"] == "rest"
    }
    assert {round(each, 6) for each in stretches} <= {4, 5}  # 5 where the first trial is unused


def test_a_trial_that_is_mostly_lost_is_dropped_and_counted(tmp_path):
    study = study_of(tmp_path, change=lambda _, times, marks: [*marks, (times[-1] - 2.2, 2, "BAD")])
    last = json.loads(build(study)["survey"].read_text())[-1]
    assert last["calibration_trials"] + last["test_trials"] == TRIALS - 1
    assert last["faults"]["trials outside the observed signal"] == 1


@pytest.mark.parametrize(
    ("layout", "level", "expected"),
    [
        ("{who}/eeg/{run}.edf", "", ["1", "2"]),
        ("sub-{who}/ses-{run}/eeg/a.edf", "", ["sub-1", "sub-2"]),
        ("{who}/{run}/a.edf", 2, ["1", "2"]),
        ("{run}/{who}/a.edf", 1, ["1", "2"]),
        ("{who}/{run}/a.edf", "", None),
        ("{who}/{who}-{run}/a.edf", "", None),
    ],
)
def test_people_in_nested_folders_are_found_or_asked_for(tmp_path, layout, level, expected):
    for number, (who, run) in enumerate(product("12", "ab")):
        write_person(tmp_path, number)
        (path := tmp_path / layout.format(who=who, run=run)).parent.mkdir(
            parents=True, exist_ok=True
        )
        (tmp_path / f"P{number}/run.edf").rename(path)
    data = DATA | {"files": "**/*.edf", "person_level": level}
    study = write_study(tmp_path, data=data, protocol=PROTOCOL, methods=["eegnet"])
    if expected:
        assert [row["source"] for row in expand_file(study).timed[::2]] == expected[::-1]
    else:
        with pytest.raises(InputError, match=r"or '1' could be a person\. Set data\.person_level"):
            expand_file(study)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rest": "pause"}, "P3: it has no rest: nothing is annotated 'T0', only T1, T2, pause"),
        ({"rest_from": 4}, "P3: it has no rest .* before its first scored trial"),
        ({"change": lambda microvolts, *_: microvolts.fill(300)}, "P3: every channel is flat"),
        ({"methods": [{"eegnet": {"backbone": "cram"}}]}, "backbone: unknown key"),
        ({"rate": 64}, "P3: it is sampled at 64 Hz, and a method asks for 80"),
        ({"data": {"rest": ""}}, r"methods\.riemann: .*Set data\.rest"),
        ({"data": {"rest": {"form": "start_time"}}}, r"data\.rest\.form: unknown key"),
        ({"people": 1}, "takes two people, and there is only one"),
        ({"protocol": {"held_out": "P4"}}, "held_out: no person is named 'P4'"),
        ({"protocol": {"source_days": 2}}, "Remove `source_days`"),
        ({"protocol": {"calibration": 0}}, "needs a calibration part"),
        ({"methods": [{"eegnet": {"split": "interleaved"}}]}, "only `rest` access"),
        ({"methods": [{"eegnet": {"band_hz": [30, 8]}}]}, "two rising frequencies"),
        ({"methods": [{"eegnet-restl": {"backbone": "resnet"}}]}, "must be one of eegnet"),
    ],
)
def test_faults_are_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        build(study_of(tmp_path, **changes))


def test_tuning_never_reads_the_held_out_person(tmp_path):
    study = study_of(tmp_path, protocol={"held_out": "P3"}, top={"tune": {"budget": 2}})
    graph, read = expand_file(study).graph, set()
    waiting = [name for name in graph.tasks if name.startswith("choice")]
    while waiting:
        read.add(name := waiting.pop())
        waiting += graph.tasks[name].input_names if name in graph.tasks else []
    assert read & graph.files.keys() == {"file/P1", "file/P2"}
    assert "tuned" in {row["variant"] for row in read_rows(build(study)["scores"])}


def test_a_fit_is_keyed_on_its_own_backbone(tmp_path):
    methods = ["eegnet", {"eegnet-restl": {"backbone": "cram"}}]
    tasks = expand_file(study_of(tmp_path, methods, protocol={"held_out": "P3"})).graph.tasks
    assert tasks["fit/eegnet/hand"].calls[-1].endswith(":EEGNet")
    assert tasks["fit/eegnet-restl/hand"].calls[-1].endswith(":Cram")


def test_init_proposes_a_study_across_people(tmp_path):
    study_of(tmp_path / "data")
    study = load_study(template.write_study(tmp_path / "data", tmp_path / "study.yaml"))
    assert (study.protocol.kind, study.data.rest) == ("cross-subject", ["T0"])
    assert [*study.data.targets["event"].annotations] == ["T1", "T2"]
    assert len(expand_file(tmp_path / "study.yaml").timed) > 0
    (tmp_path / "data/P2/run.edf").rename(tmp_path / "data/P1/other.edf")
    days = expand_file(template.write_study(tmp_path / "data/P1", tmp_path / "days.yaml"))
    assert {row["source"] for row in days.timed} == {"other"}


def test_spike_studies_do_without_the_eeg_extra(tmp_path):
    study = write_study(tmp_path, methods=["wiener", "lda"], settings={"taps": 2})
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['mne', 'moabb', 'edfio', 'pyriemann']))\n"
        "from pathlib import Path; from support import build\n"
        f"print(*build(Path({str(study)!r}), report=True, rehearse=True))"
    )
    here = {"cwd": ROOT / "tests", "text": True}
    assert "report" in subprocess.check_output([sys.executable, "-c", code], **here)
