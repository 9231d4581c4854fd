"""Study files: what they mean, and how bad ones are refused."""

import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from support import ROOT, build, write_binned, write_study

from driftline.config.load import load_study
from driftline.config.runs import resolve_runs
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.workflow.graph.expand import expand_file

TYPED = """\
data:
  files: données/*.nwb
  exclude: [0824, 2012-08-24]
  trials: {result: N}
  targets:
    position: cursor_pos
protocol:
  bin_ms:
methods:
  - static:
  - unspc: {alpha: 1e-1, epochs: 3, cycles: 4}
"""


@pytest.fixture
def folder(simulated_days, tmp_path):
    shutil.copytree(simulated_days, tmp_path / "data")
    return tmp_path


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_file_reads_as_it_was_meant(tmp_path, encoding, newline):
    (tmp_path / "mine.yaml").write_text(TYPED, encoding=encoding, newline=newline)
    study = load_study(tmp_path / "mine.yaml")
    assert (study.name, study.data.files) == ("mine", ["données/*.nwb"])
    assert (study.data.exclude, study.data.trials) == (["0824", "2012-08-24"], {"result": ["N"]})
    static, unspc = resolve_runs(study)
    assert (static.fit_settings.epochs, unspc.fit_settings.epochs) == (40, 3)
    assert unspc.fit_settings.alpha == unspc.adapt_settings.alpha == 0.1


def test_the_studys_smoothing_is_the_default_and_marks_runs_offline(tmp_path):
    methods = ["static", {"wiener": {"smoothing": {"kind": "none"}}}]
    for options, expected in [
        ({}, [False, False]),
        ({"protocol": {"smoothing": {"kind": "gaussian"}}}, [True, False]),
        ({"data": {"offline": True}}, [True, True]),
    ]:
        study = load_study(write_study(tmp_path, methods=methods, **options))
        assert [run.offline for run in resolve_runs(study)] == expected


def test_methods_on_the_command_line_keep_their_settings_and_skip_the_rest(tmp_path):
    study = load_study(write_study(tmp_path, methods=["not-yet", {"wiener": {"taps": 2}}]))
    wiener, static = resolve_runs(study, only=["wiener", "static"])
    assert (wiener.fit_settings.taps, static.name) == (2, "static")


def test_days_are_ordered_by_date_and_not_by_name(folder):
    (folder / "data/day0.nwb").rename(folder / "data/z.nwb")
    graph = expand_file(write_study(folder)).graph
    assert [row["recording"] for row in graph.tasks["survey"].settings["rows"]] == [
        "z",
        "day1",
        "day9",
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 3}, "study.yaml: seed: unknown key. Did you mean 'seeds'"),
        ({"protocol": {"window": {"form": "a"}}}, "protocol.window.form: unknown key.*'from'"),
        (
            {"protocol": {"smoothing": {"kind": "gaussian", "sd": 1}}},
            "unknown key.*from: kind, sd_ms.$",
        ),
        ({"data": {"targets": {"v": {"derivative": "x"}}}}, "unknown key.*'derivative_of'"),
        ({"methods": ["unpsc"]}, "unknown method 'unpsc'. Did you mean 'unspc'"),
        ({"methods": [{"unspc": {"alfa": 1}}]}, "methods.unspc.alfa: unknown key.*'alpha'"),
        (
            {"methods": [{"unspc": {"cycles": 0}}]},
            "methods.unspc.cycles: .*greater than or equal to 1",
        ),
        ({"methods": [{"static": {"access": "oracle"}}]}, "not supported. Choose from: zero-shot"),
        ({"methods": [{"wiener": {"access": "few-shot"}}]}, "Set protocol.shots"),
        ({"methods": ["wiener", "wiener"]}, "wiener is listed twice"),
        ({"protocol": {"calibration": 60}}, "protocol.calibration: .*less than 1"),
        ({"protocol": {"calibration": 0}}, "'unlabelled' needs a calibration part"),
        ({"protocol": {"source_days": 3}}, "no later day is left"),
        ({"data": {"files": "dta/*.nwb"}}, r"data.files: 'dta/\*.nwb' matches no file"),
        ({"data": {"files": "*.yaml"}}, "study.yaml: the format .yaml is not supported"),
        ({"data": {"exclude": "day_1"}}, "data.exclude: .*Did you mean 'day1'"),
        ({"protocol": {"source_days": ["day2"]}}, "no day is named 'day2'.*day0, day1, day9"),
        ({"protocol": {"source_days": {"rolling": 0}}}, "source_days: give a number, a list"),
        ({"data": {"files": [], "source": "falcon-h2"}}, "unknown source.*Did you mean 'falcon-"),
        ({"data": {"files": [], "source": {"ma-2023": {"days": 20150729}}}}, "no day '20150729'"),
        ({"data": {"files": [], "source": {"dandi": {"id": "x"}}}}, "dandi.id: 'x' has the wrong"),
        ({"name": "../elsewhere"}, "name: a name must"),
        ({"data": {"targets": {"v": "hand"}}}, "day0.nwb: it has no series 'hand'.*cursor_pos"),
        ({"data": {"trials": {"result": "R"}}}, "day0.nwb: .*no trial column 'result'.*target_dir"),
        ({"data": {"trials": {"target_dir": 9}}}, "day0.nwb: it has no usable trial"),
        ({"protocol": {"calibration": 0.01}}, "day0.nwb: its 20 usable trials cannot be split"),
    ],
)
def test_bad_input_gets_one_line_with_cause_and_remedy(folder, change, message):
    with pytest.raises(InputError, match=message) as refusal:
        build(write_study(folder, **change))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seeds: 1\nseeds: 2", "line 2 .*duplicate key"),
        ("data:\n\tfiles: a", "line 2"),
        ("", "needs"),
        (TYPED.replace("- static:", "- static:\n    wiener:"), "methods.0: expected one name"),
        (TYPED.replace("bin_ms:", "smoothing: {sd_ms: 9}"), "smoothing: it needs a `kind`"),
    ],
)
def test_broken_yaml_is_refused(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "study.yaml")


def test_days_that_do_not_fit_together_are_refused(tmp_path):
    counts, position = tuned_counts(0)
    write_binned(tmp_path / "data/a.nwb", *tuned_counts(1))
    study = write_study(tmp_path, protocol={"bin_ms": None})
    write_binned(tmp_path / "data/b.nwb", counts, position, day=1, rate=10.0)
    with pytest.raises(InputError, match="b has 100 ms bins, but a has 50 ms"):
        build(study)
    write_binned(tmp_path / "data/b.nwb", counts, np.tile(position, 2), day=1)
    with pytest.raises(InputError, match="b: target 'position' has 4 columns"):
        build(study)
    with h5py.File(write_binned(tmp_path / "data/b.nwb", counts, position, day=1), "r+") as file:
        file["processing/ecephys/counts/data"].attrs["unit"] = "Hz"
    with pytest.raises(InputError, match="b has its signal in 'Hz', but a in 'spikes'"):
        build(study)
    write_binned(tmp_path / "data/b.nwb", counts, position)
    with pytest.raises(InputError, match="Files of the same date are one day"):
        build(study)


def test_planning_imports_no_heavy_library():
    code = (
        "import sys, pathlib, driftline.cli, driftline.workflow.session as session;"
        "from driftline.workflow.graph.expand import expand_file;"
        f"expand_file(pathlib.Path({str(ROOT / 'config.yaml')!r}));"
        "print(*{'torch', 'xarray', 'pandas', 'scipy', 'pynwb'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
