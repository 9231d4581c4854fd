"""A user's class or estimator in a study, `driftline check`, and `driftline.open_results`."""

import itertools
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from sklearn.metrics import r2_score
from sklearn.svm import SVR
from support import build, command, read_rows, write_binned, write_study
from support.manual import blocks
from support.reaches import TARGETS, write_day

import driftline
from driftline.bundle import Bundle
from driftline.conformance.problem import SOURCE, TEST, Trained, tuned_counts
from driftline.conformance.report import run_of
from driftline.errors import InputError
from driftline.methods.own import objects
from driftline.methods.regressor import Regressor
from driftline.preprocessing import LabelScaler, Preprocessor
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.workspace import store_in

EXAMPLE = blocks("docs/own-method.md", "python")[0]
NUMBERS = itertools.count()


def write_days(folder, names=("0824", "NA", "=1")):
    for day, name in enumerate(names):
        counts, position = tuned_counts(day)
        columns = [*range(12)][:: -1 if day else 1]
        timing = {"rate": 20.0, "starting_time": 100.0}
        starts = 100.0 + np.arange(20)
        write_binned(
            folder / f"data/{name}.nwb",
            (counts + 9 * day)[:, columns],
            position,
            day=day,
            electrodes=columns,
            trials={"start_time": starts, "stop_time": starts + 1},
            **timing,
        )


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Writes the example with some lines added, under a name that this process has not imported."""
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(lines="", name="Recentred"):
        path = tmp_path / f"own-{next(NUMBERS)}.py"
        path.write_text(f"{EXAMPLE}\n{lines}")
        return f"{path}:{name}"

    return write


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The page's study, run as it says."""
    write_days(folder := tmp_path_factory.mktemp("example") / "my lab")
    (folder / "mine.py").write_text(EXAMPLE)
    (folder / "mine.yaml").write_text(blocks("docs/own-method.md", "yaml")[0])
    command("run", "my lab/mine.yaml", cwd=folder.parent)
    return folder.parent


def test_both_examples_are_scored_and_drawn_beside_ours(example):
    results = driftline.open_results(example / "results/mine")
    scores = results.summary.set_index("run").score
    assert [*scores.index] == ["wiener", "recentred", "neighbours"]
    assert scores.min() > 0.6
    assert "adapt" in {*results.timings.query("method == 'recentred'").stage}
    page = (results.folder / "report.html").read_text()
    assert "Ridge regression on smoothed counts, centred on each day" in page
    assert "penalty: 300" in page


def test_predictions_are_the_classs_own_on_the_files_clock_and_give_the_score(example):
    results = driftline.open_results(example / "results/mine")
    assert {*results.scores.recording} == {"0824", "NA", "=1"}
    found = results.predictions("recentred", recording="=1")
    assert found.decoded.dims == ("seed", "time", "output")
    np.testing.assert_allclose(found.time, 100 + np.arange(240, 400) / 20)

    exec(EXAMPLE, defined := {})
    (old, position), (new, truth) = tuned_counts(0), tuned_counts(2)
    decoder = defined["Recentred"](300)
    decoder.centre = np.sqrt(old[:240]).mean(axis=0)
    decoder.ridge.fit(decoder.rates(old[:240]), position[:240])
    decoder.centre = np.sqrt(new[:240] + 18).mean(axis=0)
    np.testing.assert_allclose(found.decoded[0], decoder.predict(new[240:] + 18), atol=1e-4)
    np.testing.assert_allclose(found.truth, truth[240:], atol=1e-6)
    own = results.scores.query("method == 'recentred' and recording == '=1' and metric == 'r2'")
    expected = r2_score(found.truth, found.decoded[0], multioutput="variance_weighted")
    np.testing.assert_allclose(own.value, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("folder", "which", "message"),
    [
        ("results", {}, "holds no results of one study. Choose from: .*results/mine"),
        ("results/mine", {}, "name the recording. Choose from: 0824, =1, NA"),
        ("results/mine", {"day": "NA"}, "'day' selects nothing"),
    ],
)
def test_open_results_says_what_to_name(example, folder, which, message):
    with pytest.raises(InputError, match=message):
        driftline.open_results(example / folder).predictions("wiener", **which)


def test_only_an_edit_to_its_code_reruns_it_and_nothing_else(example, tmp_path):
    folder = shutil.copytree(example, tmp_path / "moved")

    def planned():
        said = command("run", "my lab/mine.yaml", "--dry-run", cwd=folder).stdout
        return {name for name in ("wiener", "recentred", "neighbours") if f"/{name}/" in said}

    assert planned() == set()
    (package := folder / "my lab/lab").mkdir()
    (package / "__init__.py").write_text("from . import sizes")
    (package / "sizes.py").write_text("WIDTH = 1")
    (folder / "my lab/mine.py").write_text(f"import lab\n{EXAMPLE}")
    assert planned() == {"recentred"}
    command("run", "my lab/mine.yaml", cwd=folder)
    (folder / "my lab/unrelated.py").write_text("WIDTH = 1")
    assert planned() == set()
    (package / "sizes.py").write_text("WIDTH = 2")
    assert planned() == {"recentred"}


def test_a_helper_on_its_own_path_and_a_file_that_a_setting_names_count_too(tmp_path):
    write_days(lab := tmp_path / "lab", "ab")
    (shared := tmp_path / "common").mkdir()
    (lab / "mine.py").write_text(f"""{EXAMPLE}
import sys
sys.path.insert(0, "../common")
from helper import VALUE
class Sum(Recentred):
    def __init__(self, weights):
        super().__init__()
        self.value = VALUE + np.loadtxt(weights)
    def predict(self, signal):
        return np.full((len(signal), 2), self.value)
""")
    study = write_study(lab, methods=[{"mine": {"class": "mine.py:Sum", "weights": "w.txt"}}])
    (lab / "w.txt").write_text("100")
    for value in 1, 20:
        (shared / "helper.py").write_text(f"VALUE = {value}")
        command("run", study, cwd=tmp_path)
        results = driftline.open_results(tmp_path / "results/small")
        assert (results.predictions("mine", recording="b").decoded == value + 100).all()
    (lab / "w.txt").write_text("300")
    assert "fit/mine" in command("run", study, "--dry-run", cwd=tmp_path).stdout


def test_what_a_class_opens_or_imports_as_it_runs_counts_too(tmp_path):
    write_days(tmp_path, ("a", "b"))
    late = """
EARLY = float(open("early.txt").read())


class Late(Recentred):
    def predict(self, signal):
        gain = __import__("".join(["late", "ly"])).GAIN * np.load("gain" + ".npy") * EARLY
        gain = gain * __import__("h5py").File("gain.h5")["gain"][()]
        open("log.txt", "a").write("called")
        return gain * super().predict(signal)
"""
    (tmp_path / "opener.py").write_text(EXAMPLE + late)
    files = {"early.txt": "{}", "lately.py": "GAIN = {}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text.format(1))
    np.save(tmp_path / "gain.npy", 1)
    with h5py.File(tmp_path / "gain.h5", "w") as file:
        file["gain"] = 1
    write_study(tmp_path, methods=["wiener", {"late": {"class": "opener.py:Late"}}], seeds=1)
    command("run", "study.yaml", cwd=tmp_path)

    def planned():
        graph = expand_file(tmp_path / "study.yaml").graph
        graph.look_up(store_in(tmp_path / "results"))
        return {name for name in graph.tasks.keys() - graph.results if name.startswith("predict/")}

    (tmp_path / "log.txt").unlink()
    assert planned() == set()
    for name, text in files.items():
        (tmp_path / name).write_text(text.format(0.5))
        assert planned() == {"predict/late/position/a", "predict/late/position/b"}
        (tmp_path / name).write_text(text.format(1))
    with h5py.File(tmp_path / "gain.h5", "w") as file:
        file["gain"] = 2
    assert len(planned()) == 2
    np.save(tmp_path / "gain.npy", 0)
    command("run", "study.yaml", cwd=tmp_path)
    assert (
        not driftline.open_results(tmp_path / "results/small")
        .predictions("late", recording="b")
        .decoded.any()
    )


def test_two_classes_cannot_be_given_each_others_helper(own, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "twin_helper.py").touch()
        (tmp_path / name / f"twin_{name}.py").write_text(f"import twin_helper\n{EXAMPLE}")
    methods = [{name: {"class": f"{name}/twin_{name}.py:Recentred"}} for name in "ab"]
    with pytest.raises(InputError, match=r"could be .*a/twin_helper.py or .*b/twin_helper.py"):
        expand_file(write_study(tmp_path, methods=methods))


def test_switches_infinities_and_names_arrive_as_typed(own):
    lines = """
class Typed(Recentred):
    def __init__(self, centred=True, precision="half", day=None, limit=1.0):
        self.given = centred, precision, day, limit
"""
    given = {"centred": "no", "precision": "no", "day": "0821", "limit": "-.inf"}
    run = run_of({"a": {"class": own(lines, "Typed"), **given}})
    assert objects.made(vars(run.fit_settings), 0, "cpu").given == (False, "no", "0821", -np.inf)


def test_a_class_gets_only_what_its_access_grants(own, tmp_path):
    spy = """
class Spy(Recentred):
    labelled = 0
    def adapt(self, day):
        super().adapt(day)
        self.labelled = -1 if day.labels is None else day.labelled.sum()
    def predict(self, signal):
        return np.full((len(signal), 2), self.labelled)
class Shots(Spy):
    access = "few-shot"
"""
    write_days(tmp_path, "ab")
    methods = [{name.lower(): {"class": own(spy, name)}} for name in ("Spy", "Shots")]
    built = build(write_study(tmp_path, methods=methods, protocol={"shots": 3}))
    for name, expected in ("spy", -1), ("shots", 60):
        found = Bundle.load(built[f"predict/{name}/position/b"]).arrays["predictions"]
        assert (found == expected).all()


@pytest.mark.parametrize(
    "peek",
    [
        "super().predict(np.abs(signal - signal.mean(0) + 12))",
        "super().predict(np.roll(signal, -1, axis=0))",
        "super().predict(signal.reshape(-1, 10, 12).mean(1).repeat(10, axis=0))",
        "np.vstack([[np.nan, np.nan], super().predict(np.roll(signal, -1, axis=0))[1:]])",
    ],
)
def test_reading_ahead_fails_unless_it_is_declared_and_is_then_offline(own, tmp_path, peek):
    lines = f"""
class Peeks(Recentred):
    def predict(self, signal):
        return {peek}
class Admits(Peeks):
    causal = False
"""
    write_days(tmp_path, "ab")
    with pytest.raises(InputError, match="Peeks's output changes with later inputs"):
        build(write_study(tmp_path, methods=[{"mine": {"class": own(lines, "Peeks")}}]))
    methods = [{"mine": {"class": own(lines, "Admits")}}]
    graph = expand_file(write_study(tmp_path, methods=methods)).graph
    assert graph.tasks["tables"].settings["descriptions"][0]["runs"][0]["offline"]
    with pytest.raises(InputError, match="the online protocol forbids"):
        expand_file(write_study(tmp_path, methods=methods, protocol={"kind": "online"}))


def test_an_estimator_of_one_output_is_fitted_for_each_with_its_arguments_typed():
    entry = {"class": "sklearn.svm:SVR", "C": "1e-1", "gamma": "0.05", "shrinking": "False"}
    found = Trained(
        run_of({"svr": entry | {"taps": 1, "smoothing": {"kind": "none"}, "access": "zero-shot"}})
    )
    model = Regressor(inputs=Preprocessor().fit([SOURCE]), labels=LabelScaler.fit([SOURCE]))
    (x, y), svr = model.samples([SOURCE]), SVR(C=0.1, gamma=0.05, shrinking=False)
    expected = np.transpose([svr.fit(x, each).predict(model.inputs(TEST)) for each in y.T])
    np.testing.assert_allclose(found.outputs[0], model.labels.in_unit(expected, ""), atol=1e-4)


def test_null_is_a_value_and_a_pipelines_steps_get_the_seeds(own):
    settings = run_of(
        {"a": {"class": "sklearn.ensemble.ExtraTreesRegressor", "max_features": "null"}}
    )
    assert settings.fit_settings.max_features is None
    pipeline = """
from sklearn.pipeline import make_pipeline
from sklearn.random_projection import GaussianRandomProjection as Mix
PIPELINE = make_pipeline(Mix(8), Ridge())
"""
    found = Trained(run_of({"a": {"class": own(pipeline, "PIPELINE"), "ridge__alpha": 1e9}}))
    assert found.outputs.std(axis=1).max() < 0.01
    assert not np.array_equal(*found.outputs)


def test_classifiers_and_tuning_work_as_for_ours(own, tmp_path):
    nearest = """
class Nearest:
    def __init__(self, power=0.5):
        self.power = power
    def fit(self, days):
        means = days[0].window_means(days[0].signal) ** self.power
        self.means = [means[days[0].classes == k].mean(0) for k in range(days[0].labels.shape[1])]
    def classify(self, signal):
        return -np.linalg.norm(signal.mean(0) ** self.power - self.means, axis=1)
"""
    for day in range(2):
        write_day(tmp_path / f"data/day{day}.nwb", 0, again=day)
    methods = [
        {"nearest": {"class": own(nearest, "Nearest"), "search": {"power": [1]}}},
        {"svm": {"class": "sklearn.svm.LinearSVC", "search": {"C": [1e-9]}}},
    ]
    data = {"targets": TARGETS, "group": "file", "match": "position"}
    rows = read_rows(build(write_study(tmp_path, data=data, methods=methods, tune={}))["scores"])
    accuracies = [float(row["value"]) for row in rows if row["metric"] == "accuracy"]
    assert len(accuracies) == 2 * 2 * 2 * 2  # methods, tuned or not, days and seeds
    assert min(accuracies) > 0.6
    assert all(row["declined"] for row in rows if row["target"] == "position")


@pytest.mark.parametrize(
    ("lines", "entry", "message"),
    [
        ("", {"class": "none.py:Mine"}, "none.py is no file"),
        ("", {"class": "mine.py"}, "name a file or module and its class"),
        ("", {"class": "nosuchlab.Mine"}, "No module named 'nosuchlab'.*pip install"),
        ("", {"class": "sklearn.svm.SVRR"}, "Did you mean 'SVR'"),
        ("", {"class": "sklearn.decomposition.PCA"}, "no class with `fit` and `predict`"),
        ("", {"penlty": 1}, "methods.mine.penlty: unknown key. Did you mean 'penalty'"),
        ("", {"class": "sklearn.linear_model.Ridge", "random_state": 0}, "the study's `seeds`"),
        ("Recentred.__init__ = lambda s, Q, q: None", {}, "are 'q' in lower case"),
        ("Recentred.__init__ = lambda s, variant: None", {"variant": "a"}, "Rename that argument"),
        ("1 / 0", {}, r"at line \d+ of .*own-\d+.py: ZeroDivisionError"),
        ("del Recentred.adapt; Recentred.access = 'unlabelled'", {}, "needs an `adapt`"),
        ("Recentred.predict = lambda s, x: x", {}, r"shape \(160, 12\). Return one of \(160, 2\)"),
        ("Recentred.adapt = lambda s, d: vars(s).update(centre=0, f=lambda: 0)", {}, "be stored"),
    ],
)
def test_faults_are_named(own, tmp_path, lines, entry, message):
    write_days(tmp_path, "ab")
    with pytest.raises(InputError, match=message):
        build(write_study(tmp_path, methods=[{"mine": {"class": own(lines)} | entry}]))


def test_a_taken_name_is_refused(own, tmp_path):
    (tmp_path / "signal.py").write_text(EXAMPLE)
    for name, location, message in [
        ("wiener", own(), "'wiener' is another method's name"),
        ("mine", "signal.py:Recentred", "another module is named 'signal' too"),
    ]:
        with pytest.raises(InputError, match=message):
            expand_file(write_study(tmp_path, methods=[{name: {"class": location}}]))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ("self.centre += 9", "learns an easy problem: its R² is"),
        ("self.centre += np.random.default_rng().normal(0, 1e-3)", "depends on its seed alone"),
    ],
)
def test_the_checks_find_faults(own, change, fault):
    driftline.check_method(own())
    lines = f"""
class Faulty(Recentred):
    def adapt(self, day):
        super().adapt(day)
        if day.labels is None:
            {change}
"""
    with pytest.raises(AssertionError, match=fault):
        driftline.check_method(own(lines, "Faulty"))


def test_a_file_is_checked_as_it_is_now(own):
    driftline.check_method(location := own())
    peeks = "Recentred.rates = lambda self, signal: signal[::-1]"
    Path(location.rpartition(":")[0]).write_text(f"{EXAMPLE}\n{peeks}")
    with pytest.raises(AssertionError, match="changes with later inputs"):
        driftline.check_method(location)
