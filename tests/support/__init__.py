"""Small studies, and two ways to run them. The modules beside this hold the other helpers."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import pytest
from pynwb import NWBHDF5IO, NWBFile, TimeSeries
from pynwb.ecephys import ElectricalSeries
from pynwb.file import Subject
from typer.testing import CliRunner
from zarr.storage import MemoryStore

from driftline.cli import app
from driftline.config.validation import keys_of
from driftline.downloads.fetch import fetch as fetch_one
from driftline.methods.registry import load_method
from driftline.recordings.formats import load_format
from driftline.recordings.reader import read_recording
from driftline.recordings.recording import open_recording
from driftline.recordings.settings import Reading
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.links import VISIBLE
from driftline.workflow.workspace import store_in

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
needs_recordings = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the real recordings are not beside this checkout"
)

# Small budgets, for any method that has a setting of that name.
QUICK = {"epochs": 8, "cycles": 2, "passes": 2, "warm_up": 20, "hidden": [32, 16], "batch": 64}
QUICK |= {"adapt_epochs": 2, "adapt_batch": 64, "factors": 4}
QUICK |= {
    "steps": 40,
    "adapt_steps": 4,
    "width": 16,
    "crop_ms": 1000,
    "window_ms": 300,
    "crops": 16,
}
QUICK |= {"calibration_trials": 16, "trial_points": 8, "read_in": 8, "adapt_crops": 32}
QUICK |= {
    "trials": 8,
    "adapt_trials": 8,
    "maps": 8,
    "shot_steps": 4,
    "spiking_steps": 4,
    "ticks": 3,
    "depth": 1,
    "synthesis_steps": 5,
}


def quick(name, **settings):
    """A method's entry in a study, with small budgets."""
    known = set().union(*(keys_of(stage.settings) for stage in load_method(name).stages))
    return {name: {key: value for key, value in QUICK.items() if key in known} | settings}


def write_study(folder, *, data=None, protocol=None, **top):
    study = {
        "name": "small",
        "data": {"files": "data/*.nwb", "targets": {"position": "cursor_pos"}, **(data or {})},
        "protocol": {"bin_ms": 50, **(protocol or {})},
        "methods": ["wiener"],
        "seeds": 2,
        **top,
    }
    path = folder / "study.yaml"
    path.write_text(json.dumps(study))  # JSON is YAML.
    return path


def new_lab(folder, days, methods):
    shutil.copytree(days, folder / "data")
    write_study(folder, methods=methods)
    return folder


def build(study, *, report=False, rehearse=False):
    """Compute a study in this process, beside its file. Returns each task's object by name."""
    graph, store = expand_file(study, rehearse=rehearse).graph, store_in(study.parent / "results")
    if not report:
        graph.tasks = {
            name: task
            for name, task in graph.tasks.items()
            if not task.job.startswith(("embed", "tables", "draw", "report"))
        }
    list(graph.build(store))
    return {name: store.path(result.digest) for name, result in graph.results.items()}


def read(path, *behaviour, **reading):
    """A file as a recording in memory."""
    with load_format(path.name).open_file(path) as contents:
        read_recording(contents, Reading(behaviour=behaviour, **reading), store := MemoryStore())
    return open_recording(store).load()


def r2_of(built):
    return [float(row["value"]) for row in read_rows(built["scores"]) if row["metric"] == "r2"]


def source_study(folder, source, data=None, **top):
    study = {
        "name": "small",
        "data": {"source": source, **(data or {})},
        "methods": "wiener",
        **top,
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    return folder / "study.yaml"


def fetch(study):
    """Download what a study lacks, in this process. Returns its files."""
    expansion = expand_file(study)
    with ThreadPool(4) as pool:  # As among jobs, one failure does not stop the others.
        pool.map(lambda each: fetch_one(each, expansion.cache), expansion.downloads, chunksize=1)
    return [Path(path) for path in expansion.graph.files.values()]


def command(*arguments, cwd, module="driftline.cli", python_path=None, check=True):
    """Run a command as a user would."""
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | ({"PYTHONPATH": str(python_path)} if python_path else {}),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def driftline_(*arguments):
    """Run a command in this process, which is quicker. Returns what it printed."""
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).output


def settings_of(name, **settings):
    """A method's options for `driftline fit`, with small budgets."""
    pairs = quick(name, **settings)[name].items()
    return ["--method", name, *(word for k, v in pairs for word in ("--set", f"{k}={v}"))]


def stepped(decoder, counts):
    decoder.reset()
    return np.array([decoder.step(each) for each in counts])


@contextmanager
def started(*arguments, **options):
    """A command that is still running, as a terminal's foreground job would be."""
    with subprocess.Popen(
        [sys.executable, "-m", "driftline.cli", *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    ) as process:
        try:
            yield process
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def published(folder):
    """The files that must repeat byte for byte."""
    results = folder / "results/small"
    return {
        path.relative_to(results).as_posix(): path.read_bytes()
        for path in results.rglob("*.*")
        if path.name not in ("timings.csv", "provenance.json")
        and path.relative_to(results).parts[0] not in VISIBLE
    }


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_binned(
    path, counts, position, *, day=0, electrodes=None, trials=None, subject=None, **timing
):
    """An NWB file of counts and behaviour, by default at 20 Hz with a trial each second."""
    timing = timing or {"rate": 20.0}
    nwb = NWBFile("made for a test", path.stem, datetime(2020, 1, 1, tzinfo=UTC) + timedelta(day))
    if subject:
        nwb.subject = Subject(subject_id=subject)
    if electrodes is None:
        signal = TimeSeries(name="counts", data=counts, unit="spikes", **timing)
    else:
        group = nwb.create_electrode_group("array", "", "M1", nwb.create_device(name="array"))
        for electrode in dict.fromkeys(electrodes):
            nwb.add_electrode(id=electrode, group=group, location="M1")
        rows = [list(dict.fromkeys(electrodes)).index(each) for each in electrodes]
        region = nwb.create_electrode_table_region(rows, "")
        signal = ElectricalSeries(name="counts", data=counts, electrodes=region, **timing)
    nwb.create_processing_module("ecephys", "").add(signal)
    behaviour = TimeSeries(name="cursor_pos", data=position, unit="cm", **timing)
    nwb.create_processing_module("behavior", "").add(behaviour)
    if trials is None:
        starts = np.arange(len(counts) // 20, dtype=float)
        trials = {"start_time": starts, "stop_time": starts + 1}
    for name in [name for name in trials if name not in ("start_time", "stop_time")]:
        nwb.add_trial_column(name, "")
    for row in zip(*trials.values(), strict=True):
        nwb.add_trial(**dict(zip(trials, row, strict=True)))
    path.parent.mkdir(parents=True, exist_ok=True)
    with NWBHDF5IO(path, "w") as io:
        io.write(nwb)
    return path
