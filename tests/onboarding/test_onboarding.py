"""`inspect`, and the studies that `init` writes."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support import SHARED, build, command, needs_recordings, r2_of, write_binned
from support.lab import days, save, saved

from driftline.config.load import load_study
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.onboarding.inspection import inspect_file
from driftline.onboarding.printout import printout
from driftline.onboarding.template import write_study
from driftline.sources.stand_ins import falcon, perich, xds
from driftline.workflow.graph.expand import expand_file


def shown(path):
    return "\n".join(printout(inspect_file(path)))


def wiener_scores(study):
    """The study as it was written, but for its slow methods."""
    text = re.sub(
        r"methods: \[(static|(scratch)).*",
        lambda found: f"methods: {found[2] or 'wiener'}",
        study.read_text(),
    )
    study.write_text(text)
    return r2_of(build(study))


def test_inspect_shows_signals_targets_trials_and_problems(tmp_path):
    trials = days()[0].trials | {"go_cue_time": np.full(16, np.nan)}
    saved(tmp_path / "a.nwb", step=None, observed=[[0.0, 5.0], [7.0, 30.0]], trials=trials)
    text = command("inspect", "a.nwb", cwd=tmp_path).stdout
    for expected in (
        "units  12 channels (11 alive)",
        "cursor_pos  2 columns in cm, 100 Hz",
        "Trials: 16",
        "F (4), R (12)",
        "units: 40 bins outside the observed intervals",
        "go_cue_time: NaN in 16 of 16 trials",
    ):
        assert expected in text


def test_inspect_reports_a_fault_that_a_run_would_refuse(tmp_path):
    path = saved(tmp_path / "a.nwb", step=None, trains=[np.r_[t, 1e9] for t in days()[0].trains])
    assert "stray time" in shown(path).partition("Problems")[2]
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"a\.nwb: cannot read it as NWB"):
        shown(path)


def test_init_leaves_out_what_is_unfit_and_never_overwrites(tmp_path):
    folder = tmp_path / "my data [é]"
    for name, day in zip(("a: #1", "b"), days(), strict=True):
        save(day, folder / f"{name}.nwb")
    (folder / "cut: #2.nwb").write_text("")
    saved(folder / "other.nwb", names=("counts", "eye"))
    command("init", folder.name, cwd=tmp_path)
    study = tmp_path / "my data [é].yaml"
    data = load_study(study).data
    assert (data.exclude, data.trials) == (["cut: #2.nwb", "other.nwb"], {"result": ["R"]})
    assert not data.joined_trials
    assert "exists already" in command("init", folder.name, cwd=tmp_path, check=False).stderr
    assert min(wiener_scores(study)) > 0


def test_init_copes_without_electrodes_trials_dates_or_one_bin_width(tmp_path):
    for day, rate in enumerate((50.0, 20.0)):
        path = tmp_path / f"data/day{day}/session.nwb"
        write_binned(path, *tuned_counts(day, bins=int(40 * rate)), rate=rate, trials={})
    study = write_study(tmp_path / "data", tmp_path / "study.yaml")
    loaded = load_study(study)
    assert (loaded.data.match, loaded.data.group, loaded.protocol.bin_ms) == (
        "position",
        "folder",
        100,
    )
    assert len(wiener_scores(study)) == 12


@pytest.mark.parametrize(
    ("write", "name"),
    [
        (perich.write, "sub-M_ses-RT-2014011{}.nwb"),
        (falcon.write, "sub-MonkeyN-held-in-calib_ses-2020-10-2{}-Run1.nwb"),
        (xds.write, "Spike_2012082{}_001.mat"),
    ],
)
def test_init_reads_each_public_layout(tmp_path, write, name):
    for day in (1, 2):
        path = tmp_path / "data" / name.format(day)
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, pattern=name.format(day), part=0)
    study = write_study(tmp_path / "data", tmp_path / "study.yaml")
    assert max(wiener_scores(study)) > 0.2


@needs_recordings
def test_inspect_on_a_real_units_table():
    (path,) = (SHARED / "data/real").glob("*.nwb")
    text = shown(path)
    assert "107 channels" in text
    assert "no behaviour to decode" in text


@needs_recordings
def test_init_on_the_real_folders(tmp_path):
    wrist = load_study(write_study(SHARED / "data/spike", tmp_path / "wrist.yaml"))
    assert (wrist.data.match, wrist.data.trials, wrist.data.offline) == (
        "electrode",
        {"result": ["R"]},
        False,
    )
    assert "once you exclude spike_20120824" in (tmp_path / "wrist.yaml").read_text()
    assert len(expand_file(tmp_path / "wrist.yaml").graph.files) == 7
    reach = write_study(SHARED / "data/reach", tmp_path / "reach.yaml")
    data = load_study(reach).data
    assert (data.match, data.offline, data.joined_trials, len(data.exclude)) == (
        "none",
        True,
        True,
        4,
    )
    assert min(wiener_scores(reach)[-6:]) > 0.4


def test_init_tells_files_of_one_name_apart_and_takes_any_form_of_a_day(tmp_path):
    first, second = days()
    save(first, tmp_path / "data/monday/session.nwb")
    save(replace(second, step=None, names=("", "Cursor_Pos")), tmp_path / "data/friday/session.nwb")
    (tmp_path / "data/sunday").mkdir()
    (tmp_path / "data/sunday/session.nwb").touch()
    study = write_study(tmp_path / "data", tmp_path / "study.yaml")
    assert load_study(study).data.exclude == ["sunday/session.nwb"]
    assert min(wiener_scores(study)) > 0
