"""A decoder as a file: `fit`, `adapt`, `decode` and `driftline.load`."""

import re
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
from pynwb import NWBHDF5IO
from sklearn.metrics import r2_score
from support import (
    build,
    command,
    driftline_,
    quick,
    read_rows,
    settings_of,
    stepped,
    write_binned,
    write_study,
)
from support.methods import METHODS

import driftline
from driftline.bundle import Bundle
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.methods.registry import load_method
from driftline.rig import file as decoder_file
from driftline.workflow.graph.expand import expand_file

BINS, ELECTRODES = 1400, [*range(12)]
TARGETS = "--target", "cursor_pos", "--velocity-of", "cursor_pos"
CAUSAL = [name for name in METHODS if load_method(name).streams]


def write_day(path, seed, bins=BINS, columns=ELECTRODES, change=lambda counts: counts, bare=False):
    counts, position = tuned_counts(seed, BINS)
    counts = change(counts)[:bins, columns]
    write_binned(path, counts, position[:bins], day=seed, electrodes=columns)
    if bare:
        with h5py.File(path, "r+") as file:
            del file["processing/behavior"], file["intervals"]
    return counts, position


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A folder with a labelled day, a bare one in another order, and `steady` before and after."""
    folder = tmp_path_factory.mktemp("rig")
    write_day(folder / "day0.nwb", 0)
    write_day(folder / "day1.nwb", 1, columns=ELECTRODES[::-1], bare=True)
    driftline_(
        "fit", folder / "day0.nwb", *TARGETS, *settings_of("steady"), "-o", folder / "decoder"
    )
    driftline_("adapt", folder / "decoder", folder / "day1.nwb", "-o", folder / "today")
    return folder


@pytest.mark.parametrize("name", CAUSAL)
def test_any_causal_method_gives_the_studys_numbers(name, tmp_path):
    """The rig's files are the study's calibration parts."""
    days = [write_day(tmp_path / f"data/day{day}.nwb", day)[0] for day in (0, 1)]
    for day in 0, 1:
        write_day(tmp_path / f"first{day}.nwb", day, bins=840)
    study = write_study(
        tmp_path,
        data={"targets": {"cursor_pos": "cursor_pos"}},
        protocol={"kind": "online", "shots": "all"},
        methods=[quick(name)],
        seeds=1,
    )
    expected = Bundle.load(build(study)[expand_file(study).timed[-1]["task"]]).arrays[
        "predictions"
    ][0]
    said = driftline_(
        "fit",
        tmp_path / "first0.nwb",
        "--target",
        "cursor_pos",
        *settings_of(name),
        "-o",
        tmp_path / "a",
    )
    driftline_("adapt", tmp_path / "a", tmp_path / "first1.nwb", "-o", tmp_path / "b")
    np.testing.assert_allclose(
        stepped(driftline.load(tmp_path / "b"), days[1][840:]), expected, atol=1e-4
    )
    embeds = any(key.startswith("source/") for key in Bundle.load(tmp_path / "a").arrays)
    assert ("holds the source recordings" in said) == embeds
    assert embeds == (name in ("unspc", "cyclegan")) or name not in ("unspc", "cyclegan", "steady")


def test_decode_writes_what_step_gives_in_the_files_own_order(rig, tmp_path):
    counts, position = write_day(tmp_path / "later.nwb", 2, columns=ELECTRODES[::-1], bare=True)
    decoder = driftline.load(rig / "today")
    assert decoder.channels == tuple(f"electrode {each}" for each in ELECTRODES[::-1])
    expected = stepped(decoder, counts)
    assert r2_score(position, expected[:, :2]) > 0.6
    for name in "a.csv", "a.csv", "a.nwb", "a.nwb":  # An earlier output may be replaced.
        driftline_("decode", rig / "today", tmp_path / "later.nwb", "-o", tmp_path / name)
    rows = read_rows(tmp_path / "a.csv")
    assert [*rows[0]] == ["bin_start_s", *decoder.outputs]
    table = np.array([[*row.values()] for row in rows], float)
    np.testing.assert_allclose(table, np.column_stack([np.arange(BINS) / 20, expected]), atol=1e-4)
    with NWBHDF5IO(tmp_path / "a.nwb") as io:
        velocity = io.read().processing["decoded"]["cursor_pos_velocity"]
        assert (velocity.unit, velocity.rate) == ("cm/s", 20)
        np.testing.assert_allclose(velocity.data[:], expected[:, 2:], atol=1e-4)


@pytest.mark.parametrize("fault", [np.nan, np.inf, 1e300, 500])
def test_one_bad_bin_does_not_spoil_later_output(rig, fault):
    decoder, counts = driftline.load(rig / "decoder"), tuned_counts(3)[0].astype(float)
    clean = stepped(decoder, counts)
    counts[100] = fault
    errors = np.abs(stepped(decoder, counts) - clean) / clean.std(axis=0)
    assert errors.max() < 1.5
    assert errors[120:].max() < 0.02


def test_a_wrong_channel_count_is_refused_and_leaves_the_state(rig):
    decoder, counts = driftline.load(rig / "decoder"), tuned_counts(3)[0][:2]
    expected = stepped(decoder, counts)[1]
    stepped(decoder, counts[:1])
    with pytest.raises(ValueError, match="12 channels, but got 11"):
        decoder.step(counts[0, :11])
    np.testing.assert_array_equal(decoder.step(counts[1]), expected)


def test_adapt_names_the_channels_that_changed_and_says_when_to_label(rig, tmp_path):
    def drifted(counts):
        return np.column_stack([0 * counts[:, 0], 4 * counts[:, 1], counts[:, 8], counts[:, 3:]])

    write_day(tmp_path / "drifted.nwb", 2, columns=ELECTRODES[:-1], change=drifted, bare=True)
    said = driftline_("adapt", rig / "today", tmp_path / "drifted.nwb", "-o", tmp_path / "a")
    for line in "died: 2 (0, 11)", "changed level: 1 (1)", "changed tuning: 1 (2)", "alive: none":
        assert line in said
    assert "Still good" in driftline_(
        "adapt", rig / "decoder", rig / "day1.nwb", "-o", tmp_path / "a"
    )
    noise = np.random.default_rng(0).poisson(12, (BINS, 12))
    for bins, advice in (BINS, "Collect labels"), (100, "5 s is too short to tell"):
        write_day(tmp_path / "noise.nwb", 2, bins, change=lambda _: noise, bare=True)
        assert advice in driftline_(
            "adapt", rig / "today", tmp_path / "noise.nwb", "-o", tmp_path / "a"
        )
    with pytest.raises(InputError, match="lacks 1 of the decoder's channels"):
        driftline_("decode", rig / "today", tmp_path / "drifted.nwb", "-o", tmp_path / "a.csv")


def test_decoded_times_are_the_recordings_own_and_an_edited_output_is_kept(rig, tmp_path):
    write_binned(tmp_path / "slow.nwb", *tuned_counts(2), electrodes=ELECTRODES, rate=19.9)
    driftline_(
        *(decode := ("decode", rig / "today", tmp_path / "slow.nwb", "-o", tmp_path / "a.csv"))
    )
    assert float(read_rows(tmp_path / "a.csv")[-1]["bin_start_s"]) == pytest.approx(399 / 19.9)
    (tmp_path / "a.csv").write_text((tmp_path / "a.csv").read_text().replace("\n", ",mine\n"))
    with pytest.raises(InputError, match="is no such output"):
        driftline_(*decode)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("adapt decoder day1.nwb -o decoder", "decoder is an input"),
        ("adapt decoder day1.nwb -o link", "link is an input"),
        ("adapt decoder day1.nwb -o day0.nwb", "day0.nwb exists, and is no such output"),
        ("decode today day1.nwb -o day0.nwb", "day0.nwb exists, and is no such output"),
        ("adapt today day1.nwb -o decoder", "decoder exists, and is no such output"),
        ("fit day0.nwb --target cursor_pos --set steps=[ -o a", "is not valid"),
        ("adapt decoder day1.nwb day0.nwb -o a", "day0.nwb and day1.nwb are of different days"),
        ("decode today day1.nwb -o a.txt", "must end in .csv or .nwb"),
        ("decode day1.nwb today -o a.csv", "day1.nwb is no decoder"),
        ("decode cut day1.nwb -o a.csv", "cut is no decoder, or is damaged"),
        ("decode today none.nwb -o a.csv", "none.nwb is no file"),
        ("fit day0.nwb -o a", "each --target once"),
        ("fit day0.nwb --target cursor -o a", r"no series 'cursor' \(--target\)"),
        ("fit day0.nwb --target cursor_pos --method mine.py:X -o a", "is not built in"),
        ("fit day0.nwb --target cursor_pos --method dactm -o a", "cannot decode bin by bin"),
        ("fit day0.nwb --target cursor_pos --set stepz=1 -o a", "--set stepz: unknown key"),
        ("fit --study demo -o a", "holds no results"),
    ],
)
def test_faults_are_named_and_nothing_is_written(rig, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(folder := shutil.copytree(rig, tmp_path / "copy"))
    (folder / "link").symlink_to("day1.nwb")
    (folder / "cut").write_bytes((folder / "today").read_bytes()[:-100])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(InputError, match=message):
        driftline_(*arguments.split())
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_file_from_a_newer_release_is_refused(rig, tmp_path):
    stored = Bundle.load(rig / "today")
    replace(stored, info=stored.info | {"format": decoder_file.FORMAT + 1}).save(tmp_path / "new")
    with pytest.raises(InputError, match="newer Driftline"):
        driftline.load(tmp_path / "new")


def test_a_studys_causal_winner_is_refitted_on_its_latest_days(tmp_path):
    for day in range(3):
        write_day(tmp_path / f"data/day{day}.nwb", day)
    centred = {"variant": "centred", "smoothing": {"kind": "gaussian", "sd_ms": 50}}
    slow = {"taps": 1, "smoothing": {"kind": "exponential", "tau_ms": 900}, "search": {"taps": 4}}
    methods = [{"wiener": slow}, {"wiener": centred | {"search": {"taps": 2}}}]
    write_study(tmp_path, methods=methods, tune={"budget": 2}, seeds=1)
    command("run", "study.yaml", cwd=tmp_path)
    said = command("fit", "--study", "study.yaml", "--latest", 2, "-o", "a", cwd=tmp_path).stdout
    assert re.search(r"wiener \(tuned\), which scored 0\.\d+, fitted on day1.nwb, day2.nwb", said)
    assert decoder_file.DecoderFile.load(tmp_path / "a").settings["fit"]["taps"] == 4
    study = write_study(tmp_path, methods=methods, tune={"budget": 2}, protocol={"bin_ms": 100})
    with pytest.raises(InputError, match="has changed since it was run"):
        driftline_("fit", "--study", study, "--results", tmp_path / "results", "-o", tmp_path / "a")
