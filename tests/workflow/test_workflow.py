"""The workflow as a Snakemake user meets it: its graph, its targets, its options, as a module."""

import os
import re
import shutil
import zipfile

import pytest
import xarray
from ruamel.yaml import YAML
from support import ROOT, command, driftline_, new_lab, published, quick, read_rows, write_study
from support.manual import blocks

import driftline
from driftline.errors import InputError
from driftline.workflow.graph.builder import Builder
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.jobs import kind_of, plan_jobs
from driftline.workflow.workspace import store_in

METHODS = ["wiener", quick("renorm")]
RESULTS = "results/small"


def snakemake(folder, *arguments, **options):
    ours = "--snakefile", driftline.snakefile(), "--configfile", "study.yaml", "--cores", 2
    return command(*ours, *arguments, cwd=folder, module="snakemake", **options)


def jobs_in(done):
    """The rules that ran or would, with their counts."""
    table = (done.stdout + done.stderr).partition("Job stats:")[2].partition("total")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", table, re.M)}


@pytest.fixture(scope="module")
def finished(simulated_days, tmp_path_factory):
    snakemake(folder := new_lab(tmp_path_factory.mktemp("finished"), simulated_days, METHODS))
    return folder


@pytest.fixture
def lab(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "lab", symlinks=True)


@pytest.fixture
def fresh(simulated_days, tmp_path):
    return new_lab(tmp_path / "fresh", simulated_days, METHODS)


def test_the_whole_graph_shows_before_and_after_a_run(fresh, finished):
    before, after = (snakemake(each, "--rulegraph").stdout for each in (fresh, finished))
    for drawn in before, after:
        assert set(re.findall(r'label = "(\w+)"', drawn)) == {
            *("bin", "split", "survey", "fit_wiener", "adapt_wiener", "fit_renorm"),
            *("adapt_renorm", "predict", "score", "embed", "tables", "draw", "report"),
            *("publish", "publish_file", "all"),
        }
    for folder, status in (fresh, "missing\tupdate pending"), (finished, "ok\tno update"):
        rows = snakemake(folder, "--summary").stdout.splitlines()[1:]
        assert [row for row in rows if not row.endswith(status)] == []
        assert {f"{RESULTS}/scores.csv", f"{RESULTS}/recordings/day9.zarr"} < {
            row.split("\t")[0] for row in rows
        }
    assert not (fresh / "results/store/objects").exists()


def test_each_target_makes_only_what_it_needs(fresh, finished, monkeypatch):
    def made(target):
        return jobs_in(snakemake(fresh, f"{RESULTS}/{target}"))

    assert made("recordings/day1.zarr") == {"bin": 1}
    recording = xarray.open_zarr(fresh / RESULTS / "recordings/day1.zarr", consolidated=False)
    assert (recording.signal.dims, recording.signal.unit) == (("time", "channel"), "spikes")
    model = "models/wiener/default/position/fit.safetensors"
    assert made(model) == {"bin": 1, "split": 1, "fit_wiener": 1}
    assert made("figures/data.png") == {
        "bin": 1,
        "split": 2,
        "survey": 1,
        "draw": 1,
        "publish_file": 1,
    }
    assert made("scores.csv").keys() == {
        *("adapt_wiener", "fit_renorm", "adapt_renorm", "predict", "score", "tables"),
        "publish_file",
    }
    assert made("figures/r2-position.pdf") == {"draw": 1, "publish_file": 1}
    names = "scores.csv", "figures/data.png", "figures/r2-position.pdf"
    assert published(fresh) == {name: published(finished)[name] for name in names}
    assert len(driftline.open_results(fresh / RESULTS).predictions("wiener", recording="day9").time)
    monkeypatch.chdir(fresh)
    assert "day9.nwb" in driftline_("explain", f"{RESULTS}/scores.csv")
    assert "intact" in driftline_("verify")

    assert jobs_in(snakemake(fresh, "figures")).keys() == {
        "embed",
        "draw",
        "publish_figures",
        "figures",
    }
    assert "figures/tsne-position.png" in published(fresh)
    assert jobs_in(snakemake(fresh)).keys() == {"report", "publish", "all"}
    assert published(fresh) == published(finished)


def test_a_name_that_the_study_lacks_gets_the_nearest(lab):
    done = snakemake(lab, f"{RESULTS}/recordings/day2.zarr", check=False)
    assert f"{RESULTS}/recordings/day9.zarr" in done.stderr
    done = snakemake(lab, f"{RESULTS}/figures/r2-postion.png", check=False)
    assert "Did you mean 'figures/r2-position.png'?" in done.stderr


def test_a_dry_run_gives_its_reason_and_leaves_the_results_alone(lab, finished):
    model = lab / RESULTS / "models/wiener/default/position/fit.safetensors"
    before = model.readlink()
    snakemake(lab)  # The provenance has the data's old place.
    write_study(lab, methods=[{"wiener": {"taps": 2}}, METHODS[1]])
    shutil.rmtree(lab / ".snakemake")
    done = snakemake(lab, "--dry-run")
    assert "Updated input files: results/.work/small/recipes/fit_wiener/" in done.stdout
    assert {"fit_wiener", "predict"} <= jobs_in(done).keys() - {"bin", "split", "fit_renorm"}
    assert (jobs_in(done)["predict"], model.readlink()) == (1, before)
    write_study(lab, methods=METHODS)
    for path in lab.rglob("*"):
        os.utime(path, (5, 5), follow_symlinks=False)
    assert "Nothing to be done" in snakemake(lab).stderr


def test_a_file_left_from_before_an_edit_is_not_used(lab):
    write_study(lab, methods=[{"wiener": {"taps": 2}}])
    snakemake(lab, "scores")
    assert not (lab / RESULTS / "models/renorm").exists()
    results = driftline.open_results(lab / RESULTS)
    assert set(results.scores.method) == {"wiener"}
    with pytest.raises(InputError, match=r"summary\.csv is missing or out of date"):
        _ = results.summary
    assert "publish" in jobs_in(snakemake(lab, "--dry-run"))


def test_a_job_is_not_passed_over_behind_one_that_is_done(lab):
    """Snakemake skips what lies after any job that it will run, unless that job triggers it."""
    (lab / "data/day9.nwb").unlink()
    write_study(lab, methods=[{"wiener": {"taps": 2}}, METHODS[1]])
    model = f"{RESULTS}/models/wiener/default/position/all-days"
    assert jobs_in(snakemake(lab, model)) == {"survey": 1, "fit_wiener": 1, "adapt_wiener": 1}
    write_study(lab, methods=METHODS)  # Its model is stored, but the link leads to the other.
    assert "fit_wiener" in jobs_in(snakemake(lab, model, "--dry-run"))
    assert jobs_in(snakemake(lab, model, "--config", "rehearse=false")) == {}


def test_until_forcerun_resources_and_directory(fresh, lab, finished, tmp_path):
    assert jobs_in(snakemake(fresh, "--until", "split", "--dry-run")) == {"bin": 3, "split": 3}
    done = snakemake(lab, "--forcerun", "tables", "--set-resources", "tables:runtime=77")
    assert jobs_in(done).keys() == {"tables", "report", "publish", "publish_file", "all"}
    assert ("runtime=77" in done.stderr, published(lab)) == (True, published(finished))
    snakemake(fresh, f"{RESULTS}/recordings/day0.zarr", "--directory", tmp_path / "there")
    assert (tmp_path / "there" / RESULTS / "recordings/day0.zarr/signal").is_dir()
    assert not (fresh / "results/store/objects").exists()


def test_snakemakes_report_has_the_tables_and_figures_with_their_captions(lab):
    snakemake(lab, "--report", "all.zip")
    with zipfile.ZipFile(lab / "all.zip") as file:
        names, page = " ".join(file.namelist()), file.read("all/report.html").decode()
    assert [each in names for each in ("r2-position.png", "summary.csv")] == [True, True]
    assert "Lines are means over seeds" in page
    assert "Means over the later days" in page


def test_a_failure_to_draw_replaces_nothing_and_without_keep_going_nor_does_any(lab, finished):
    (lab / "bad.py").write_text("class Bad:\n  def fit(self, days): 1 / 0\n  predict = fit")
    write_study(lab, methods=[*METHODS, {"bad": {"class": "bad.py:Bad"}}])
    done = snakemake(lab, "--workflow-profile", "none", check=False)
    assert (done.returncode, published(lab)) == (1, published(finished))
    assert "Job fit_bad/default/position failed" in done.stderr

    write_study(lab, methods=[{"wiener": {"taps": 2}}])
    (lab / "results/.work/small/logs/draw/all/scores.log").unlink()
    (lab / "results/.work/small/logs/draw/all/scores.log/in the way").mkdir(parents=True)
    assert snakemake(lab, check=False).returncode == 1
    assert published(lab) == published(finished)


def test_a_file_of_the_users_among_the_links_is_never_deleted(lab):
    (stray := lab / RESULTS / "models/notes.txt").write_text("mine")
    (inside := lab / RESULTS / "predictions/wiener/default/all-days/notes.txt").write_text("mine")
    done = snakemake(lab, "--forceall", check=False)
    assert (done.returncode, f"did not write {inside}" in done.stderr) == (1, True)
    inside.unlink()
    copy = shutil.copytree(lab / RESULTS / "recordings/day0.zarr", stray.with_name("kept.zarr"))
    snakemake(lab)
    assert (stray.exists(), (copy / "signal").is_dir()) == (True, True)


def test_a_labs_own_workflow_imports_it_as_the_manual_says(simulated_days, tmp_path):
    (tmp_path / "Snakefile").write_text(*blocks("docs/workflow.md", "snakemake"))
    (tmp_path / "to-nwb").write_text('#!/bin/sh\ncp "$1" "$2"\n')
    (tmp_path / "to-nwb").chmod(0o755)
    (tmp_path / "raw").mkdir()
    for name, day in ("monday", 0), ("friday", 1):
        shutil.copyfile(simulated_days / f"day{day}.nwb", tmp_path / f"raw/{name}.dat")

    def run(*arguments):
        return command("--cores", 2, *arguments, cwd=tmp_path, module="snakemake")

    def days():
        return {row["days"] for row in read_rows(tmp_path / "decoding/results/lab/scores.csv")}

    run()
    assert ((tmp_path / "best.txt").read_text() in ("wiener", "kalman"), days()) == (
        True,
        {"0", "1"},
    )
    assert not (tmp_path / "results").exists()
    assert "Nothing to be done" in run().stderr
    assert "decoding_fit_kalman" in run("--rulegraph").stdout
    shutil.copyfile(simulated_days / "day9.nwb", tmp_path / "raw/friday.dat")
    done = run()
    assert (days(), "rule best" in done.stderr) == ({"0", "9"}, True)
    assert "rule decoding_fit" not in done.stderr
    assert "Nothing to be done" in run().stderr
    model = "decoding/results/lab/models/wiener/default/position/fit.safetensors"
    assert "Nothing to be done" in run(model).stderr

    # With the report too, and from results that are all stored.
    both = "decoding/results/lab/report.html", "best.txt"
    run(*both)
    shutil.copyfile(simulated_days / "day1.nwb", tmp_path / "raw/friday.dat")
    assert ("rule best" in run(*both).stderr, days()) == (True, {"0", "1"})


def test_the_rules_declare_every_job_that_a_job_reads(tmp_path):
    methods = [quick("sdactm", access=["zero-shot", "oracle"]), "lda", quick("nomad"), "oracle"]
    data = {"targets": {"a": "cursor_pos", "b": {"trial_column": "target_dir"}}, "files": []}
    data["source"] = {"simulator": {"days": [0, 1, 2]}}
    keys = {"tune": {"budget": 2}, "stack": 8, "protocol": {"validation_days": 1}}
    study = write_study(tmp_path, data=data, methods=methods, **keys)
    jobs = plan_jobs(expand_file(study), store_in(tmp_path))
    drawn = snakemake(tmp_path, "--dag").stdout
    rules = {node: kind_of(rule) for node, rule in re.findall(r'(\d+)\[label = "(\w+)', drawn)}
    declared = {(rules[a], rules[b]) for a, b in re.findall(r"(\d+) -> (\d+)", drawn)}
    assert declared >= {(kind_of(n), kind_of(name)) for name, j in jobs.items() for n in j.needs}
    assert len(rules) == len(jobs) + 3  # publish, publish_file and all


def test_names_stay_apart_on_a_disk_that_ignores_case():
    word = Builder().word
    assert [*map(word, ["a b", "A_B", "../é{x}", "$", "a b"])] == ["a_b", "A_B_", "é_x", "_", "a_b"]


def test_the_conda_environment_has_the_pinned_versions():
    *_, pip = YAML().load(ROOT / "envs/jobs.yaml")["dependencies"]
    torch, *others = pip["pip"]
    assert set(others) <= set((ROOT / "envs/constraints.txt").read_text().split())
    assert torch in (ROOT / "scripts/setup").read_text()
