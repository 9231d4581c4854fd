"""What users stored with a release still opens. released/README.md describes the files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import command, driftline_, read_rows, stepped

import driftline
from driftline.bundle import Bundle
from driftline.methods.registry import REGISTRY, load_method
from driftline.results.folder import Published
from driftline.runner.stored import stored_decoders

RELEASED = Path(__file__).parent / "released/format-1"
METHODS = ("steady", "wiener", "rnn", "unspc")
STEPPED = np.load(RELEASED / "stepped.npz")


@pytest.fixture
def lab(tmp_path):
    shutil.unpack_archive(RELEASED / "results.tar.xz", tmp_path, filter="tar")
    shutil.copy(RELEASED / "study.yaml", tmp_path)
    stored = json.loads((tmp_path / "results/tiny/provenance.json").read_bytes())["graph"]
    _, digest = stored["results"]["file/simulated_day07"]
    shutil.copy(tmp_path / "results/store/objects" / digest, tmp_path / "day7.nwb")
    return tmp_path


def scores_in(lab):
    return [float(row["value"]) for row in read_rows(lab / "results/tiny/scores.csv")]


def first_test_bins(lab):
    path = Published(lab / "results/tiny").path("test signal/simulated_day07")
    return Bundle.load(path).arrays["signal"][:20]


def test_the_store_verifies_opens_and_redraws(lab):
    assert "intact" in command("verify", cwd=lab).stdout
    assert "Dropped 0 objects" in command("gc", cwd=lab).stdout
    assert "simulate" in command("explain", "results/tiny/scores.csv", cwd=lab).stdout
    results = driftline.open_results(lab / "results/tiny")
    assert results.summary.score.tolist() == pytest.approx([0.412, 0.191], abs=5e-4)
    day = results.predictions("wiener", recording="simulated_day07")
    error = (day.decoded - day.truth).where(day.scored)
    variance = day.truth.where(day.scored).var("time").mean()
    assert 1 - (error**2).mean() / variance == pytest.approx(0.412, abs=5e-4)
    decoder = stored_decoders(lab / "results/tiny", "wiener")["simulated_day07"]
    assert decoder.channels == [f"electrode {each}" for each in range(12)]
    for method in "wiener", "steady":
        step = stored_decoders(lab / "results/tiny", method)["simulated_day07"].stream()
        stored = results.predictions(method, recording="simulated_day07").decoded[0, :20]
        streamed = [step(each)[0] for each in first_test_bins(lab)]
        np.testing.assert_allclose(streamed, stored, atol=1e-3)

    before = (lab / "results/tiny/scores.csv").read_bytes()
    (figure := lab / "results/tiny/figures/r2-velocity.png").unlink()
    command("figures", "study.yaml", cwd=lab)
    assert figure.exists()
    assert (lab / "results/tiny/scores.csv").read_bytes() == before
    command("verify", cwd=lab)


def test_the_study_gives_its_winner_and_runs_again_to_the_same_scores(lab):
    said = command("fit", "--study", "study.yaml", "-o", "decoder", cwd=lab).stdout
    assert "wiener, which scored 0.412" in said
    before = scores_in(lab)
    command("run", "study.yaml", cwd=lab)
    # Another processor rounds differently, and training carries that along.
    np.testing.assert_allclose(scores_in(lab), before, rtol=0.02, atol=0.02)


@pytest.mark.parametrize("name", [f"{m}{end}" for m in METHODS for end in ("", "-adapted")])
def test_a_decoder_steps_to_the_same_numbers(name):
    decoder = driftline.load(RELEASED / "decoders" / name)
    assert decoder.channels == tuple(f"electrode {each}" for each in range(12))
    np.testing.assert_allclose(stepped(decoder, STEPPED["counts"]), STEPPED[name], atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_a_decoder_adapts_and_decodes_as_it_did(lab, method):
    said = driftline_("adapt", RELEASED / "decoders" / method, lab / "day7.nwb", "-o", lab / "new")
    assert "died: 1 (5)" in said
    expected = STEPPED[f"{method}-adapted"]
    found = stepped(driftline.load(lab / "new"), STEPPED["counts"])
    np.testing.assert_allclose(found, expected, atol=0.02 * expected.std())

    adapted = RELEASED / f"decoders/{method}-adapted"
    driftline_("decode", adapted, lab / "day7.nwb", "-o", lab / "decoded.csv")
    table = np.loadtxt(lab / "decoded.csv", delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_allclose(table[np.isfinite(table[:, 0])][:200], expected, atol=1e-3)


def test_a_decoder_of_every_other_method_steps_and_adapts_as_it_did(lab):
    shutil.unpack_archive(
        RELEASED / "other-decoders.tar.xz", others := lab / "others", filter="tar"
    )
    then, counts, seen = np.load(others / "stepped.npz"), STEPPED["counts"][:40], set(METHODS)
    for name, expected in then.items():
        seen.add((decoder := driftline.load(others / name)).method)
        np.testing.assert_allclose(stepped(decoder, counts), expected, atol=1e-3, err_msg=name)
        if name.endswith("-adapted"):
            fitted = others / name.removesuffix("-adapted")
            driftline_("adapt", fitted, lab / "day7.nwb", "-o", lab / name)
            found = stepped(driftline.load(lab / name), counts)
            np.testing.assert_allclose(found, expected, atol=0.02 * expected.std(), err_msg=name)
    assert seen == {name for name in REGISTRY if load_method(name).streams}
