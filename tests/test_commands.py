"""The installed package, refusals on the command line, and the real recordings."""

import shutil
import zipfile

import h5py
import numpy as np
import pytest
from support import ROOT, SHARED, build, command, needs_recordings, read_rows, write_study

from driftline.methods.registry import REGISTRY
from driftline.workflow.workspace import Workspace


def test_the_wheel_runs_a_simulated_study_outside_the_checkout(tmp_path):
    command("build", "--target", "wheel", "--directory", tmp_path, module="hatchling", cwd=ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    source = {"simulator": {"days": [0, 3], "units": 12, "trials": 12}}
    write_study(tmp_path, data={"files": [], "source": source})
    options = {"cwd": tmp_path, "python_path": tmp_path / "site"}

    done = command("run", "study.yaml", "--out", "elsewhere", **options)
    assert "] fit_wiener/default/position" in done.stdout
    assert "simulated" in done.stdout.partition("Mean R²")[2]
    assert done.stdout.strip().endswith(str(tmp_path / "elsewhere/small/report.html"))
    snakefile = tmp_path / "site/driftline/assets/Snakefile"
    assert str(snakefile) in (tmp_path / "elsewhere/.work/small/snakemake.log").read_text()
    for name in ("report.html", "tables/summary.md", "tables/recordings.tex"):
        assert "Simulated data" in (tmp_path / "elsewhere/small" / name).read_text()

    assert "adapt/unspc/velocity" in command("run", "--dry-run", **options).stdout
    assert "rule fit" in command("run", "--", "--dry-run", **options).stdout
    assert not (tmp_path / "results/store/objects").exists()


def test_list_names_the_studies_sources_and_methods(tmp_path):
    listed = command("list", cwd=tmp_path).stdout
    assert [name for name in ("demo", "simulator", *REGISTRY) if f"  {name} " not in listed] == []


@pytest.mark.parametrize(
    ("arguments", "module"),
    [
        (["run", "study.yaml"], "driftline.cli"),
        (["--snakefile", ROOT / "Snakefile", "-c1", "--configfile", "study.yaml"], "snakemake"),
    ],
)
def test_a_bad_study_ends_in_one_line_and_writes_no_results(tmp_path, arguments, module):
    write_study(tmp_path, methods=["unpsc"])
    done = command(*arguments, module=module, cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "study.yaml: methods: unknown method 'unpsc'. Did you mean 'unspc'?" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results").exists()


def test_one_bad_recording_stops_the_study_before_any_training(simulated_days, tmp_path):
    shutil.copytree(simulated_days, tmp_path / "data")
    with h5py.File(tmp_path / "data/day9.nwb", "r+") as file:
        file["intervals/trials/go_cue_time"][:] = np.nan
    write_study(tmp_path, protocol={"window": {"from": "go_cue_time"}})
    done = command("run", "study.yaml", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "day9.nwb: it has no usable trial: go_cue_time is missing" in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "results/.work/small/logs/fit_wiener").exists()


def test_a_running_study_keeps_out_its_twin(tmp_path):
    workspace = Workspace(tmp_path / "results", "demo")
    workspace.store.keys.mkdir(parents=True)
    with workspace.locked():
        assert "already running" in command("run", cwd=tmp_path, check=False).stderr
        assert "Still running: demo" in command("gc", cwd=tmp_path).stdout
    assert "Still running" not in command("gc", cwd=tmp_path).stdout


@needs_recordings
def test_real_bursts_do_not_break_a_same_day_wiener_filter(tmp_path):
    data = {
        "files": str(SHARED / "data/spike/spike_2012082[12].nwb"),
        "trials": {"result": "R"},
        "targets": {"velocity": {"derivative_of": "cursor_pos"}},
    }
    protocol = {
        "smoothing": {"kind": "gaussian", "sd_ms": 100},
        "window": {"from": "go_cue_time", "keep": [0.1, 0.9]},
    }
    study = write_study(
        tmp_path, data=data, protocol=protocol, methods=[{"wiener": {"access": "oracle"}}]
    )
    r2 = [float(row["value"]) for row in read_rows(build(study)["scores"]) if row["metric"] == "r2"]
    assert min(r2) > 0.5  # Without clipping, the second day falls to 0.06.


@needs_recordings
def test_the_real_day_without_go_cues_is_refused(tmp_path):
    data = {"files": str(SHARED / "data/spike/spike_2012082[34].nwb")}
    write_study(tmp_path, data=data, protocol={"window": {"from": "go_cue_time"}})
    done = command("run", "study.yaml", cwd=tmp_path, check=False)
    assert done.returncode == 1
    assert "spike_20120824.nwb: it has no usable trial" in done.stderr
    assert "data.exclude" in done.stderr


def test_a_file_in_place_of_the_output_folder_is_refused(tmp_path):
    (tmp_path / "taken").touch()
    done = command("run", "--out", "taken/inside", cwd=tmp_path, check=False)
    assert done.stderr.endswith("taken is a file, so it cannot hold results. Change --out.\n")
