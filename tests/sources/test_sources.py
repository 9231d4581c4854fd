"""Each source's layout and known defects, on stand-in files."""

import bz2
import re
import struct

import h5py
import numpy as np
import py7zr
import pytest
from falcon_challenge.config import FalconTask
from falcon_challenge.dataloaders import load_nwb
from support import (
    SHARED,
    build,
    command,
    fetch,
    needs_recordings,
    r2_of,
    read,
    read_rows,
    source_study,
    write_study,
)
from support.servers import Dandi, Dryad, Host, cut_at

from driftline.config.load import load_study
from driftline.config.validation import parse
from driftline.errors import InputError
from driftline.recordings.recording import clock_of
from driftline.sources.registry import REGISTRY, load_data_source
from driftline.sources.simulator import model
from driftline.sources.stand_ins import eeg, falcon, perich, simulate_file, xds
from driftline.workflow.graph.expand import expand_file


def written(folder, write, name, part=0):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    write(path, pattern=name, part=part)
    return path


@pytest.mark.parametrize(
    ("task", "name", "target"),
    [
        ("m1", "sub-MonkeyL-held-in-calib_ses-20120924_behavior+ecephys.nwb", "preprocessed_emg"),
        ("m2", "sub-MonkeyN-held-in-calib_ses-2020-10-19-Run1_behavior+ecephys.nwb", "finger_vel"),
        ("h1", "sub-HumanPitt-held-in-calib_ses-19250101T111740.nwb", "OpenLoopKinematicsVelocity"),
    ],
)
def test_falcon_is_read_bin_for_bin_as_its_own_loader_reads_it(tmp_path, task, name, target):
    path = written(tmp_path, falcon.write, name)
    counts, targets, changes, mask = load_nwb(path, FalconTask[task])
    recording = read(path, target)
    ours = recording.isel(time=recording.valid.to_numpy())
    np.testing.assert_array_equal(ours.signal, counts)
    np.testing.assert_array_equal(ours.behaviour, targets.astype(np.float32))
    np.testing.assert_array_equal(ours.scored, mask)
    starts = np.searchsorted(ours.time, recording.trial_start_time - 1e-6)
    assert starts[task == "h1" :].tolist() == np.flatnonzero(changes).tolist()
    assert counts.sum() > 10_000
    assert (recording.attrs["bin_s"], int((~recording.valid).sum())) == (0.02, 40 * (task == "m1"))


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("dandi-000688", 53),
        ("falcon-m1", 7),
        ("falcon-m2", 13),
        ("falcon-h1", 27),
        ("ma-2023", 20),
        ("bci-iv-2a", 18),
        ("physionet-mi", 318),
    ],
)
def test_a_source_lists_as_many_files_as_are_published(source, files):
    source = load_data_source(source)
    assert sum(len(day.patterns) for day in source.catalogue(parse(source.settings, {}))) == files


def test_000688_is_brought_to_full_scale_and_its_repeated_stamps_are_mended(tmp_path):
    name = "sub-C_ses-CO-20160923_behavior+ecephys.nwb"
    path = written(tmp_path, perich.write, name)
    recording = read(path, "cursor_pos", "cursor_vel", bin_ms=10)
    task, _ = simulate_file(name, 0, units=2)
    expected = np.hstack([task.position, np.gradient(task.position, model.STEP_S, axis=0)])[13:-50]
    known = recording.behaviour.dropna("time")
    np.testing.assert_allclose(known, expected, atol=1e-4)
    assert re.search("half scale.*repeated", " ".join(recording.attrs["faults"]))

    with h5py.File(path, "r+") as file:  # as a later version might mend it, keeping the warning
        file["processing/behavior/Position/cursor_pos/data"][:] = expected[:, :2]
    np.testing.assert_allclose(
        read(path, "cursor_pos", bin_ms=10).behaviour.dropna("time"), expected[:, :2], atol=1e-4
    )


@pytest.mark.parametrize("monkey", ["Spike", "Mihili"])
@pytest.mark.parametrize("save", [xds.save_version_5, xds.save_version_73])
def test_xds_agrees_with_the_counts_that_the_file_also_holds(tmp_path, save, monkey):
    path = tmp_path / f"{monkey}_20150730_001.mat"
    fields = xds.xds_fields(path.name)
    fields["EMG"] = np.random.default_rng(0).random((len(fields["time_frame"]), 4))
    fields["force"] = np.zeros((0, 0))
    fields["spikes"][0], fields["spike_counts"][:, 0] = np.zeros((0, 0)), 0
    save(path, fields)
    recording = read(path, "curs_p", "EMG", bin_ms=10).isel(time=slice(-1))
    channels = [f"electrode {name}" for name in fields["unit_names"]]
    counts = fields["spike_counts"].reshape(-1, 10, len(channels)).sum(axis=1)
    np.testing.assert_array_equal(recording.signal.sel(channel=channels), counts)
    assert recording.channel[-1] == "electrode elec100"
    position = fields["kin_p" if monkey == "Mihili" else "curs_p"]
    expected = np.hstack([position, fields["EMG"][:, [1, 3, 2, 0]]]).reshape(-1, 10, 6).mean(axis=1)
    np.testing.assert_allclose(recording.behaviour, expected, atol=1e-5)
    direction = np.exp(1j * np.radians(fields["trial_target_dir"][:, 0]))
    np.testing.assert_allclose(np.exp(1j * recording.trial_target_dir), direction, atol=1e-9)
    assert np.nanmax(recording.trial_target_dir) == pytest.approx(np.pi)
    np.testing.assert_array_equal(recording.trial_go_cue_time, fields["trial_gocue_time"][:, 0])
    assert "".join(recording.trial_result.to_numpy()[:8]) == "RRRRRRAF"
    with pytest.raises(InputError, match="no series 'force'"):
        read(path, "force")
    path.write_bytes(path.read_bytes()[:-9999])
    with pytest.raises(InputError, match="cannot read it as a MATLAB file"):
        read(path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "folder", "code"),
    [("2a", "001-2014/A", "BNCI2014-001"), ("2b", "004-2014/B", "BNCI2014-004")],
)
def test_bci_iv_is_what_moabbs_own_loader_gives(serve, tmp_path, monkeypatch, name, folder, code):
    from moabb import datasets
    from moabb.datasets.bnci.base import BNCI_URL

    names = [f"{folder}0{subject}{session}.mat" for subject in (1, 2) for session in "TE"]
    host = serve(
        Host, {n: written(tmp_path, eeg.write_bnci, n).read_bytes() for n in names}, "BNCI"
    )
    host.faults[f"/{names[0]}"] += [lambda request, reply: reply, cut_at(99_999)]
    paths = fetch(source_study(tmp_path, {f"bci-iv-{name}": {"subjects": [1, 2]}}))
    assert [path.read_bytes() for path in paths] == [host.files[each] for each in names]

    # MOABB cannot be pointed at a mirror, so it is handed the file at the address that it asks for.
    at_url = {BNCI_URL + each: str(path) for each, path in zip(names, paths, strict=True)}
    monkeypatch.setattr("moabb.datasets.download.data_dl", lambda url, *_: at_url[url])
    sessions = getattr(datasets, code.replace("-", "_"))()._get_single_subject_data(1)
    runs = [run for key, session in sessions.items() if "train" in key for run in session.values()]
    recording = read(paths[0])
    ours = recording.signal[recording.valid.to_numpy()]
    channels = [f"electrode {each.upper()}" for each in runs[0].copy().pick("eeg").ch_names]
    expected = np.hstack([run.get_data("eeg") for run in runs]).T
    np.testing.assert_allclose(ours.sel(channel=channels), expected, rtol=1e-6)
    marks = np.hstack([run.get_data("stim")[0] for run in runs])
    np.testing.assert_allclose(recording.trial_start_time, ours.time[marks > 0], atol=1e-9)
    classes = ["left_hand", "right_hand", "feet", "tongue"]
    assert recording.trial_annotation.to_numpy().tolist() == [
        classes[int(m) - 1] for m in marks[marks > 0]
    ]


def test_physionet_files_must_match_the_digests_that_mne_publishes(serve, tmp_path):
    names = [f"S00{subject}/S00{subject}R04.edf" for subject in (1, 2)]
    serve(
        Host,
        {name: written(tmp_path, eeg.write_physionet, name).read_bytes() for name in names},
        "PHYSIONET",
    )
    with pytest.raises(InputError, match=r"R04\.edf: its digest is .*, not sha256:"):
        fetch(source_study(tmp_path, {"physionet-mi": {"subjects": [1, 2], "runs": 4}}))


@needs_recordings
def test_real_physionet_files_are_fetched_verified_and_joined(serve, tmp_path):
    packed = [
        path for person in ("S001", "S002") for path in (SHARED / "data/eeg" / person).iterdir()
    ]
    serve(
        Host,
        {f"{p.parent.name}/{p.stem}": bz2.decompress(p.read_bytes()) for p in packed},
        "PHYSIONET",
    )
    study = source_study(
        tmp_path, {"physionet-mi": {"subjects": [1, 2]}}, protocol={"calibration": 0.34}
    )
    paths = fetch(study)
    recording = read(paths[0])
    assert (len(paths), recording.sizes["channel"], recording.attrs["bin_s"]) == (6, 64, 1 / 160)
    built = build(study, report=True)
    (first, _) = read_rows(built["report"] / "tables/recordings.csv")
    assert [first[key] for key in ("files", "calibration_trials", "test_trials")] == [
        "3",
        "15",
        "30",
    ]
    assert (built["report"] / "figures/confusion-movement.png").exists()


def test_a_cut_edf_file_is_refused(tmp_path):
    path = written(tmp_path, eeg.write_physionet, "S001R04.edf")
    assert clock_of(read(path)).bins == 64 * 160
    path.write_bytes(path.read_bytes()[:-50_000])
    with pytest.raises(InputError, match="cannot read it as EDF or GDF"):
        read(path)


def test_gdf(tmp_path):
    """Version 1, written from its specification: three channels at 100 Hz, and two events."""
    values = np.random.default_rng(0).integers(-999, 999, (3, 400), dtype="<i2")
    head = b"GDF 1.25" + b"X X".ljust(160) + b"2008010110000000"
    head += struct.pack("<q44xqIII", 256 * 4, 4, 1, 1, 3)
    head += b"".join(name.ljust(16) for name in (b"EEG-C3", b"EEG-C4", b"EOG-left")) + b" " * 240
    head += b"uV      " * 3 + struct.pack(
        "<6d6q", *[-100] * 3, *[100] * 3, *[-1000] * 3, *[1000] * 3
    )
    head += b" " * 240 + struct.pack("<6i", *[100] * 3, *[3] * 3) + bytes(96)
    events = struct.pack(
        "<B3sI2I2H2H2I", 3, (100).to_bytes(3, "little"), 2, 51, 201, 769, 770, 0, 0, 100, 100
    )
    (tmp_path / "a.gdf").write_bytes(
        head + values.reshape(3, 4, 100).swapaxes(0, 1).tobytes() + events
    )
    recording = read(tmp_path / "a.gdf")
    assert recording.channel.to_numpy().tolist() == ["electrode C3", "electrode C4"]
    np.testing.assert_allclose(recording.signal, values[:2].T * 1e-7, atol=1e-11)
    assert recording.trial_annotation.to_numpy().tolist() == ["769", "770"]
    assert recording.trial_start_time.to_numpy().tolist() == [0.5, 2.0]


def test_a_missing_extra_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr("driftline.extras.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"`eeg` extra.*pip install '\.\[eeg\]'"):
        expand_file(source_study(tmp_path, "bci-iv-2b"))


def test_falcon_goes_from_download_to_report_and_then_runs_offline(serve, tmp_path):
    """With minival beside it, which an evaluator once counted twice (falcon-challenge 22)."""
    sessions = {
        "held-in-calib": ["0101T111740", "0101T112404", "0113T120000", "0113T130000"],
        "held-in-minival": ["0101T111740"],
    }
    files = {}
    for split, stamps in sessions.items():
        for part, stamp in enumerate(stamps):
            name = f"sub-HumanPitt-{split}/sub-HumanPitt-{split}_ses-1925{stamp}.nwb"
            files[name] = written(tmp_path, falcon.write, name, part).read_bytes()
    storage = serve(Host, files)
    dandi = serve(Dandi, storage, "000954", "draft")
    source_study(tmp_path, {"falcon-h1": {"days": [19250101, 19250113]}})

    assert re.match(
        r"To download: [\d.]+ MB in 4 files",
        command("run", "study.yaml", "--dry-run", cwd=tmp_path).stdout,
    )
    assert storage.requests == []
    assert command("run", "study.yaml", cwd=tmp_path).stdout.startswith("To download")
    assert storage.fetched() == sorted(files)[:4]
    rows = [
        row for row in read_rows(tmp_path / "results/small/scores.csv") if row["metric"] == "r2"
    ]
    assert {(row["dataset"], row["recording"], row["days"]) for row in rows} == {
        ("falcon-h1", "19250101", "0"),
        ("falcon-h1", "19250113", "12"),
    }
    assert min(float(row["value"]) for row in rows) > 0.4
    assert "DANDI 000954" in (tmp_path / "results/small/report.html").read_text()

    dandi.requests.clear()
    assert (
        "To download"
        not in command("run", "study.yaml", "--out", "other", "--dry-run", cwd=tmp_path).stdout
    )
    assert dandi.requests == []


def test_dryad_goes_from_download_to_report_and_leaves_no_credential_behind(
    serve, tmp_path, monkeypatch
):
    with py7zr.SevenZipFile(tmp_path / "a.7z", "w", filters=[{"id": py7zr.FILTER_COPY}]) as file:
        for name in ("Jango_20150730_001.mat", "Jango_20150731_001.mat"):
            file.write(written(tmp_path, xds.write, name), f"Jango_ISO_2015/{name}")
    serve(Dryad, serve(Host, {"Jango_ISO_2015.7z": (tmp_path / "a.7z").read_bytes()}))
    source_study(tmp_path, {"ma-2023": {"days": "201507*"}})
    monkeypatch.setenv("DRIFTLINE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("DRYAD_CLIENT_ID", Dryad.ID)
    monkeypatch.setenv("DRYAD_CLIENT_SECRET", Dryad.SECRET)
    done = command("run", "study.yaml", cwd=tmp_path)
    assert float(read_rows(tmp_path / "results/small/tables/summary.csv")[0]["r2"]) > 0.3
    texts = [
        (done.stdout + done.stderr).encode(),
        *(p.read_bytes() for p in tmp_path.rglob("*") if p.is_file()),
    ]
    secrets = Dryad.ID, Dryad.SECRET, Dryad.TOKEN, "SIGNED"
    assert not any(secret.encode() in text for text in texts for secret in secrets)


@pytest.mark.parametrize("source", [name for name in REGISTRY if name != "dandi"])
def test_every_source_rehearses_offline(tmp_path, source):
    study = source_study(tmp_path, source, methods=[{"wiener": {"access": "oracle"}}])
    built = build(study, rehearse=True)
    rows = read_rows(built["scores"])
    assert {row["dataset"] for row in rows} == {"simulated"}
    assert len({row["recording"] for row in rows}) == 4
    if load_data_source(source).extra == "eeg":
        assert {row["metric"] for row in rows} == {"accuracy", "balanced_accuracy"}
    else:
        assert r2_of(built)[0] > 0.2


def test_a_labs_study_rehearses_under_its_own_names_without_its_files(tmp_path):
    data = {
        "signal": "sbp",
        "trials": {"ok": "True"},
        "targets": {"v": {"derivative_of": "Hand/xy"}},
    }
    protocol = {"window": {"from": "go", "to": "reward"}, "source_days": ["a", "b", "c"]}
    write_study(tmp_path, data=data, protocol=protocol, methods=["unspc"], seeds=5)
    done = command("run", "study.yaml", "--rehearse", cwd=tmp_path)
    rows = read_rows(tmp_path / "results/small-rehearsal/scores.csv")
    assert {(row["seed"], row["simulated"]) for row in rows} == {("0", "True")}
    assert "simulated" in done.stdout.partition("Mean R²")[2]
    assert "cycles: 2" in (tmp_path / "results/small-rehearsal/report.html").read_text()


def test_physionet_runs_decide_what_the_marks_mean(tmp_path):
    study = load_study(source_study(tmp_path, {"physionet-mi": {"runs": [1, 6, 10]}}))
    assert study.data.targets["movement"].annotations == {"T1": "fists", "T2": "feet"}
    with pytest.raises(InputError, match="must be of one task"):
        load_study(source_study(tmp_path, {"physionet-mi": {"runs": [4, 6]}}))


def test_days_with_other_muscles_are_refused(tmp_path):
    (tmp_path / "data").mkdir()
    for day, last in (12, "EMG_ECU"), (15, "EMG_APB"):
        name = f"Greyson_201908{day}_Key_001.mat"
        xds.save_version_73(
            tmp_path / "data" / name, xds.xds_fields(name) | {"EMG_names": [*xds.MUSCLES[:3], last]}
        )
    with pytest.raises(InputError, match=r"'EMG' has the columns EMG_ECRb, .* but EMG_APB"):
        build(write_study(tmp_path, data={"files": "data/*", "targets": {"emg": "EMG"}}))
