import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score
from support import build, quick, read_rows, write_binned, write_study
from support.browser import laid_out, needs_a_browser

from driftline.bundle import Bundle
from driftline.conformance.problem import tuned_counts
from driftline.report.tables import Table

HOSTILE = "=SUM(1)<img src=x>|$_a^b$ & {50%}"
WIENERS = [{"wiener": {"access": ["unlabelled", "zero-shot", "oracle"]}}]


def write_days(folder, names, *, columns=2, electrodes=tuple(range(12))):
    for day, name in enumerate(names):
        counts, position = tuned_counts(day)
        path = folder / f"data/{name}.nwb"
        gain = 1 + 2 * day  # Rescaling undoes this, and the zero-shot decoder cannot.
        write_binned(path, gain * counts, position[:, :columns], day=3 * day, electrodes=electrodes)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_days(folder, ["0824", "NA", HOSTILE])
    protocol = {"smoothing": {"kind": "gaussian", "sd_ms": 50}}
    return build(write_study(folder, methods=WIENERS, protocol=protocol), report=True)


def test_a_score_is_that_of_the_stored_predictions_on_the_files_own_test_bins(objects):
    predictions = Bundle.load(objects["predict/wiener/position/NA"]).arrays["predictions"][0]
    expected = r2_score(tuned_counts(1)[1][240:], predictions, multioutput="variance_weighted")
    wanted = {"recording": "NA", "access": "unlabelled", "metric": "r2", "seed": "0"}
    (row,) = [r for r in read_rows(objects["report"] / "scores.csv") if wanted.items() <= r.items()]
    assert float(row["value"]) == pytest.approx(expected, abs=1e-6)
    assert (row["source"], row["days"], row["variant"]) == ("0824", "3", "default")


def test_the_page_names_the_winner_and_its_margin_from_the_later_days(objects):
    scores = read_rows(objects["report"] / "scores.csv")
    later = [row for row in scores if row["metric"] == "r2" and row["recording"] != "0824"]
    best, second = (
        np.mean([float(row["value"]) for row in later if row["access"] == access])
        for access in ("unlabelled", "zero-shot")
    )
    page = (objects["report"] / "report.html").read_text()
    margin = f"{best - second:.3f}"
    assert (
        f"wiener wins with a mean R² of {best:.3f}. It leads wiener (zero-shot) by {margin}" in page
    )
    assert "With labels, wiener (oracle) scores" in page


def test_the_summary_states_the_seconds_that_each_run_had(objects):
    rows = read_rows(objects["report"] / "tables/summary.csv")
    had = {row["access"]: (row["labelled_seconds"], row["unlabelled_seconds"]) for row in rows}
    assert had == {
        "zero-shot": ("0.0", "0.0"),
        "unlabelled": ("0.0", "12.0"),
        "oracle": ("12.0", "0.0"),
    }


def test_the_page_needs_no_other_file_and_offline_is_marked(objects):
    page = (objects["report"] / "report.html").read_text()
    links = re.findall(r'<\w+ [^>]*(?:src|href)="(?!#)([^"]{0,22})', page)
    assert links == ["data:image/png;base64,"] * 4
    for name in ("report.html", "tables/summary.md", "tables/r2-position.tex"):
        text = (objects["report"] / name).read_text()
        assert "Offline" in text
        assert "Simulated" not in text


@needs_a_browser
def test_a_browser_shows_names_as_text_and_fits_the_page_to_the_screen(objects, tmp_path):
    for width, found in laid_out(objects["report"] / "report.html", tmp_path).items():
        assert found["scrolls_to"] <= width
        assert (found["images"], found["broken_images"]) == (4, 0)
        assert HOSTILE in found["text"]


def test_names_from_files_stay_text(objects):
    report = objects["report"]
    assert "<img src=x>" not in (report / "report.html").read_text()
    assert {row["recording"] for row in read_rows(report / "scores.csv")} == {
        "0824",
        "NA",
        f"'{HOSTILE}",
    }
    assert r"\<img src=x\>\|\$\_a" in (report / "tables/recordings.md").read_text()
    assert r"\& \{50\%\}" in (report / "tables/recordings.tex").read_text()


def test_latex_takes_no_name_for_an_argument_and_spells_out_signs(tmp_path):
    Table("odd", "50%", pd.DataFrame(), ["[a]", "β"], [["*b|c", "−1"]]).save(tmp_path)
    assert (tmp_path / "odd.tex").read_text().splitlines()[2:8] == [
        r"\caption{50\%}",
        r"\begin{tabular}{ll}",
        r"\toprule",
        r"{[a]} & {\ensuremath{\beta}} \\",
        r"\midrule",
        r"{*b\textbar{}c} & {\ensuremath{-}1} \\",
    ]


def test_unmatched_channels_are_declined_with_a_reason_and_the_oracle_still_runs(tmp_path):
    write_days(tmp_path, "ab", columns=1, electrodes=None)
    report = build(write_study(tmp_path, methods=["wiener", quick("oracle")]), report=True)[
        "report"
    ]
    later = {row["method"] for row in read_rows(report / "scores.csv") if row["recording"] == "b"}
    assert later == {"oracle"}
    assert "correspond" in read_rows(report / "tables/summary.csv")[0]["why_missing"]
    assert (
        "wiener declined b: it needs channels that correspond"
        in (report / "report.html").read_text()
    )


def test_without_calibration_every_recording_is_used_whole(tmp_path):
    write_days(tmp_path, "abc")
    methods, protocol = [{"wiener": {"access": "zero-shot"}}], {"calibration": 0, "source_days": 2}
    report = build(write_study(tmp_path, methods=methods, protocol=protocol, seeds=1), report=True)[
        "report"
    ]
    assert {(row["source"], row["recording"]) for row in read_rows(report / "scores.csv")} == {
        ("a+b", "c")
    }
    trials = [
        (row["calibration_trials"], row["test_trials"])
        for row in read_rows(report / "tables/recordings.csv")
    ]
    assert trials == [("20", "0"), ("20", "0"), ("0", "20")]


def test_a_silent_channel_gives_the_same_scores_as_an_omitted_one(tmp_path):
    scores = []
    for omit in (False, True):
        folder = tmp_path / str(omit)
        folder.mkdir()
        for day, silent in enumerate([2, 7]):
            counts, position = tuned_counts(day)
            counts[:, silent] = 0
            kept = [channel for channel in range(12) if not omit or channel != silent]
            write_binned(
                folder / f"data/{day}.nwb", counts[:, kept], position, day=day, electrodes=kept
            )
        scores.append(
            build(write_study(folder, methods=["wiener", quick("unspc")]))["scores"].read_text()
        )
    assert scores[0] == scores[1]
