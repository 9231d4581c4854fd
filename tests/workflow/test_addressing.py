"""What is computed again after each kind of change, through the command line and Snakemake."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import h5py
import pytest
from support import ROOT, command, published, quick, read_rows, write_study

METHODS = [quick("static"), quick("renorm"), "wiener", quick("rpd"), quick("unspc")]
DRAWING = {"figures/data", "figures/scores", "figures/features"}
TRAINING = ("fit", "refit", "adapt")


@dataclass
class Lab:
    """A folder with its own copy of the code, the data, a study and its results."""

    folder: Path

    def __call__(self, *arguments, **options):
        return command(*arguments, cwd=self.folder, python_path=self.folder / "src", **options)

    def records(self):
        files = (self.folder / "results/store/keys").glob("*")
        return {(path.name, path.stat().st_ino): json.loads(path.read_bytes()) for path in files}

    def run(self, *arguments, verb="run"):
        """The names of the tasks that were computed."""
        before = self.records()
        self(verb, "study.yaml", *arguments)
        return {record["name"] for key, record in self.records().items() if key not in before}

    def edit(self, module, old, new):
        path = self.folder / "src/driftline" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def published(self):
        return published(self.folder)

    def objects(self):
        return {path.name for path in (self.folder / "results/store/objects").iterdir()}

    def object_of(self, name):
        (digest,) = {each["object"] for each in self.records().values() if each["name"] == name}
        return self.folder / "results/store/objects" / digest


def trained(names):
    return {name for name in names if name.startswith(TRAINING)}


@pytest.fixture(scope="module")
def finished(simulated_days, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    for name in ("src", "rules", "profiles", "envs"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(simulated_days, folder / "data", ignore=shutil.ignore_patterns("day9*"))
    write_study(folder, methods=METHODS)
    Lab(folder).run("--cores", "2")
    return Lab(folder)


@pytest.fixture
def lab(finished, tmp_path):
    return Lab(shutil.copytree(finished.folder, tmp_path / "a {lab}'s földer"))


def test_another_folder_core_count_and_plain_snakemake_give_the_same_bytes(lab, finished):
    shutil.rmtree(lab.folder / "results")
    lab("--cores", "1", "--configfile", "study.yaml", module="snakemake")
    assert {"scores.csv", "tables/summary.tex", "figures/tsne-position.pdf"} < set(lab.published())
    assert lab.published() == finished.published()


def test_the_results_have_their_rows_and_a_shared_fit_is_trained_once(finished):
    scores = read_rows(finished.folder / "results/small/scores.csv")
    assert len(scores) == len(METHODS) * 2 * 2 * 3  # days, seeds, metrics
    assert {row["simulated"] for row in scores} == {"True"}
    timings = read_rows(finished.folder / "results/small/timings.csv")
    fits = {row["method"]: float(row["cpu_seconds"]) for row in timings if row["stage"] == "fit"}
    assert fits["unspc"] == fits["rpd"] > 0
    names = {record["name"] for record in finished.records().values()}
    assert {name.split("/")[1] for name in names if name.startswith("fit")} == {
        "static",
        "wiener",
        "rpd",
    }


def test_editing_one_method_reruns_only_that_method(lab, finished):
    lab.edit("methods/unspc/selection.py", "-rank_decay", "-9 * rank_decay")
    computed = lab.run()
    assert trained(computed) == {"adapt/unspc/position/day1"}
    assert {name for name in computed if "/unspc/" not in name} == {
        *("scores", "tables", "figures/scores", "figures/features", "report")
    }
    old, new = (read_rows(each.folder / "results/small/scores.csv") for each in (finished, lab))
    assert {a["method"] for a, b in zip(old, new, strict=True) if a != b} == {"unspc"}


def test_editing_a_plot_trains_nothing(lab, finished):
    lab.edit("report/score_figure.py", "Days since training", "Days")
    assert lab.run() == {*DRAWING, "report"}
    changed = {name for name, old in finished.published().items() if lab.published()[name] != old}
    assert changed == {"figures/r2-position.png", "figures/r2-position.pdf", "report.html"}


def test_figures_redraws_without_the_data_and_despite_changed_methods(lab):
    lab.edit("report/page.html", "Settings</h2>", "As configured</h2>")
    lab.edit("preprocessing/scaler.py", "CLIP = 5.0", "CLIP = 4.0")
    shutil.rmtree(lab.folder / "data")
    assert lab.run(verb="figures") == {"tables", *DRAWING, "report"}
    assert b"As configured" in lab.published()["report.html"]


def test_adding_a_day_trains_only_for_that_day(lab, simulated_days):
    shutil.copy(simulated_days / "day9.nwb", lab.folder / "data")
    adapting = ("renorm", "wiener", "rpd", "unspc")
    assert trained(lab.run()) == {f"adapt/{method}/position/day9" for method in adapting}


def test_restoring_a_setting_trains_nothing_and_gc_drops_only_the_detour(lab, finished):
    write_study(lab.folder, methods=[*METHODS[:2], {"wiener": {"taps": 2}}, *METHODS[3:]])
    assert trained(lab.run()) == {"fit/wiener/position", "adapt/wiener/position/day1"}
    write_study(lab.folder, methods=METHODS)
    assert lab.run() == set()
    assert lab.published() == finished.published()
    lab("gc")
    assert lab.objects() == finished.objects()
    lab("verify")


def test_gc_keeps_the_methods_that_one_run_left_out(lab):
    assert trained(lab.run("--methods", "wiener")) == set()
    assert "figures/tsne-position.png" not in lab.published()
    lab("gc")
    assert lab.run() == set()


def test_renaming_the_data_folder_and_losing_the_working_folder_computes_nothing(lab, finished):
    (lab.folder / "data").rename(lab.folder / "moved")
    shutil.rmtree(lab.folder / "results/.work")
    write_study(lab.folder, methods=METHODS, data={"files": "moved/*.nwb"})
    assert lab.run() == set()
    assert lab.published() == finished.published()
    explanation = lab("explain", "results/small/scores.csv").stdout
    for fact in ("moved/day1.nwb", '"rank_decay": 0.1', "driftline.methods.unspc.adapt", "torch"):
        assert fact in explanation
    assert "day1" not in lab("explain", lab.object_of("fit/rpd/position")).stdout


def test_an_input_changed_under_its_old_mtime_is_noticed(lab, finished):
    path = lab.folder / "data/day1.nwb"
    before = path.stat()
    with h5py.File(path, "r+") as file:
        file["processing/behavior/Position/cursor_pos/data"][-400:] = 0
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert trained(lab.run()) == set()  # Only test labels changed.
    assert lab.published()["scores.csv"] != finished.published()["scores.csv"]


def test_damaged_and_missing_objects_are_named_and_rebuilt(lab, finished):
    names = ["fit/wiener/position", "recording/day1", "predict/wiener/position/day1"]
    model, recording, predictions = map(lab.object_of, names)
    model.chmod(0o644)
    model.write_bytes(model.read_bytes()[:-4] + b"rot!")
    (recording / "signal/c/0/0").unlink()  # Zarr would read the lost chunk as zeros.
    predictions.unlink()
    (lab.folder / "results/small/scores.csv").write_text("overwritten")

    verdict = lab("verify", check=False)
    assert verdict.returncode == 1
    for named in (*names, model.name, recording.name, predictions.name, "scores.csv"):
        assert named in verdict.stdout
    assert lab.run() == set(names)
    lab("verify")
    assert lab.published() == finished.published()


def test_a_failed_job_leaves_a_marked_placeholder_and_stops_no_other(lab, finished, simulated_days):
    sound, broken = "    folds = fold_moments(", "    folds = 1 / 0 + fold_moments("
    lab.edit("linear/wiener.py", sound, broken)
    shutil.copy(simulated_days / "day9.nwb", lab.folder / "data")
    failed = lab("run", "study.yaml", check=False)
    assert failed.returncode == 1
    assert "ZeroDivisionError: division by zero" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert "Traceback" in Path(re.search("Its log: (.*)", failed.stderr)[1]).read_text()
    rows = read_rows(lab.folder / "results/small/scores.csv")
    scored = {row["method"] for row in rows if row["recording"] == "day9"}
    assert scored == {"static", "renorm", "rpd", "unspc"}
    for name in ("report.html", "tables/summary.md"):
        assert b"Incomplete, as jobs failed: wiener." in lab.published()[name]
    assert b"wiener has no result for day0, day1, day9: its job" in lab.published()["report.html"]

    lab("gc")
    lab.edit("linear/wiener.py", broken, sound)
    (lab.folder / "data/day9.nwb").unlink()
    assert lab.run() == set()  # The results from before the failure were kept.
    assert lab.published() == finished.published()
