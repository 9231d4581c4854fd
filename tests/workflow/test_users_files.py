"""Driftline replaces and deletes only what it made."""

import shutil

import pytest
from support import command, driftline_, published, write_study

from driftline.errors import InputError


@pytest.fixture(scope="module")
def finished(simulated_days, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(simulated_days, folder / "data", ignore=shutil.ignore_patterns("day9*"))
    write_study(folder)
    command("run", "study.yaml", cwd=folder)
    return folder


@pytest.fixture
def lab(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := shutil.copytree(finished, tmp_path / "lab"))
    return folder


def mine(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('{"mine": 1}')
    return path


@pytest.mark.parametrize(
    "name", ["scores.csv", "report.html", "timings.csv", "provenance.json", "scores.csv/inner"]
)
def test_a_stranger_in_the_results_is_refused_before_any_work(lab, name):
    path = mine(lab / "other/small" / name)
    with pytest.raises(InputError, match=f"did not write .*other/small/{name.split('/')[0]}, "):
        driftline_("run", "study.yaml", "--out", "other")
    assert [*(lab / "other/small").iterdir()] == [lab / "other/small" / name.split("/")[0]]
    assert path.read_text() == '{"mine": 1}'
    assert not (lab / "other/store/objects").exists()


@pytest.mark.parametrize("name", ["figures/r2-position.png", "figures"])
def test_a_stranger_among_the_figures_is_refused_and_nothing_is_half_published(lab, finished, name):
    shutil.rmtree(lab / "results/small")
    path, beside = mine(lab / "results/small" / name), mine(lab / "results/small/notes.txt")
    done = command("run", "study.yaml", cwd=lab, check=False)
    assert (done.returncode, f"did not write {path}, " in done.stderr) == (1, True)
    found = (lab / "results/small").rglob("*")
    assert {each for each in found if each.is_file() and not each.is_symlink()} == {path, beside}
    path.unlink()
    assert "computed 0 results" in driftline_("run", "study.yaml")
    assert published(lab) == published(finished) | {"notes.txt": b'{"mine": 1}'}


@pytest.mark.parametrize("verb", ["run", "figures"])
def test_a_result_that_was_changed_by_hand_is_restored_and_kept(lab, finished, verb):
    mine(lab / "results/small/tables/summary.tex")
    said = driftline_(verb, "study.yaml")
    (copy,) = (lab / "results/small.edited/tables").iterdir()
    assert (copy.read_text(), str(copy) in said) == ('{"mine": 1}', True)
    assert published(lab) == published(finished)


def test_its_own_files_are_known_without_the_provenance(lab, finished):
    (lab / "results/small/provenance.json").unlink()
    driftline_("run", "study.yaml")
    assert published(lab) == published(finished)
    assert not (lab / "results/small.edited").exists()


def test_gc_and_a_run_leave_strangers_in_the_store_and_gc_names_them(lab):
    places = [
        "",
        "objects",
        "objects/old",
        "keys",
        "digests",
        "tmp",
        "tmp/small",
        "tmp/tmp_results",
    ]
    places += ["tmp/small/tmp_results", "checkpoints", "checkpoints/small", "checkpoints/gone"]
    paths = [mine(lab / "results/store" / place / "notes.txt") for place in places]
    left = [
        mine(lab / "results/store" / each)
        for each in ("tmp/small/tmpab12cd34/object", "checkpoints/gone/" + 64 * "a")
    ]
    assert "intact" in driftline_("verify")
    said = driftline_("gc")
    assert (said.count("alone, as Driftline did not make it"), "objects/old alone" in said) == (
        12,
        True,
    )
    assert not any(path.exists() for path in left)
    driftline_("run", "study.yaml")
    shutil.rmtree(lab / "results/small")
    driftline_("gc")
    assert all(path.exists() for path in paths)
    assert {path.name for path in (lab / "results/store/objects").iterdir()} == {"notes.txt", "old"}
