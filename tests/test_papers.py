"""`scripts/reproduce all --rehearse`: the five papers as one graph, and their index."""

import json
import re
from urllib.parse import unquote

import pandas as pd
import pytest
from support import command, read_rows, source_study
from support.browser import laid_out, needs_a_browser

import driftline
from driftline.config.data import merged
from driftline.downloads.cache import Download

PAPERS = ["unspc", "spint", "orthoschema", "dactm", "restl"]


@pytest.fixture(scope="module")
def rehearsal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    said = command("run", "all", "--rehearse", cwd=folder).stdout
    assert re.match(r"unspc: nothing to download, and roughly \d+ minutes", said)
    assert said.strip().endswith("index.html")
    return folder / "results/all-rehearsal"


def test_the_index_links_every_table_and_figure_and_gives_each_verdict(rehearsal):
    page = (rehearsal / "index.html").read_text()
    linked = {rehearsal / unquote(each) for each in re.findall(r'href="\./([^"]+)"', page)}
    assert linked == {
        path
        for pattern in ("*/tables/*", "*/figures/*", "*/report.html", "*/scores.csv")
        for path in rehearsal.glob(pattern)
    }
    claims = [row for paper in PAPERS for row in read_rows(rehearsal / paper / "tables/claims.csv")]
    assert page.count("<strong>not comparable</strong>") == len(claims) > 50
    for paper in PAPERS:
        items = json.loads((rehearsal / paper / "contents.json").read_text())["items"]
        assert items
        assert [item["title"] for item in items if not item["files"] and not item["note"]] == []


def test_a_paper_on_its_own_then_computes_nothing(rehearsal):
    said = command("run", "dactm", "--rehearse", cwd=rehearsal.parents[1]).stdout
    assert "computed 0 results" in said
    alone, among = map(
        driftline.open_results, (rehearsal.parent / "dactm-rehearsal", rehearsal / "dactm")
    )
    pd.testing.assert_frame_equal(alone.scores, among.scores)
    which = among.scores.iloc[0][["dataset", "recording"]].to_dict()
    assert alone.predictions("ensemble", **which).identical(among.predictions("ensemble", **which))


@needs_a_browser
def test_pages_fit_a_phone_and_a_desktop(rehearsal, tmp_path):
    for page in "index.html", "unspc/report.html":
        for width, found in laid_out(rehearsal / page, tmp_path).items():
            assert found["scrolls_to"] <= width, page
            assert found["broken_images"] == 0
            assert "not comparable" in found["text"]


def test_unspc_has_its_tables_and_figures(rehearsal):
    results = rehearsal / "unspc"
    for number in 1, 2, 4:
        table = pd.read_csv(results / f"tables/table-{number}.csv")
        assert table.measured.notna().all()
        assert table.published.isna().all()
    assert pd.read_csv(results / "tables/table-3.csv").measured.notna().sum() == 8
    assert {row["verdict"] for row in read_rows(results / "tables/claims.csv")} == {
        "not comparable"
    }
    for name in "c1-showcase-velocity", "c1-sensitivity-velocity", "jango-r2-emg":
        assert (results / f"figures/{name}.pdf").exists()
    assert "built from a description" in (results / "report.html").read_text()


def test_spint_has_its_tables_and_figures(rehearsal):
    results = rehearsal / "spint"
    for name in ("held-in", "held-out", "ablation-held-in", "ablation-held-out"):
        rows = read_rows(results / f"tables/table-{name}.csv")
        assert {row["published"] for row in rows} == {"nan"}  # withheld, as this is simulated
        assert {r["run"] for r in rows if r["measured"] == "nan"} <= {
            "ndt2 oracle, which trains on private data"
        }
    caption = (results / "tables/table-held-out.md").read_text()
    assert "not comparable" in caption
    assert "Scored: M1 " in caption
    for task, target in {"m1": "emg", "m2": "velocity", "h1": "velocity"}.items():
        assert (results / f"figures/{task}-calibration-sensitivity-{target}.png").exists()
        swept = " ".join(
            r["run"] for r in read_rows(results / f"tables/{task}-sensitivity-{target}.csv")
        )
        assert "training_days=2" in swept
        assert "population=0.2" in swept
        assert "r2_all" in read_rows(results / f"tables/{task}-held-out-{target}.csv")[0]


def test_orthoschema_has_its_tables_and_figures(rehearsal):
    results = rehearsal / "orthoschema"
    for name in ("1-co", "1-rt", "2", "3", "3-back", "4", "4-five-shots"):
        rows = read_rows(results / f"tables/table-{name}.csv")
        assert {row["published"] for row in rows} == {"nan"}  # withheld, as this is simulated
        assert "nan" not in {row["measured"] for row in rows}
    figures = ["same-day-scores", "same-day-traces-velocity", "days-2-sensitivity-direction"]
    for name in (*figures, "days-2-ablation", "days-2-importance", "days-2-recordings-tsne"):
        assert (results / f"figures/{name}.png").exists()
    swept = " ".join(
        r["run"] for r in read_rows(results / "tables/days-2-sensitivity-velocity.csv")
    )
    for name in ("orthogonality_weight=0.001", "retention=0.2", "training_days=2"):
        assert name in swept
    assert "single-task" in (results / "tables/days-2-ablation-position.md").read_text()


def test_dactm_has_its_tables_and_figures(rehearsal):
    results = rehearsal / "dactm"
    for name in "123":
        rows = read_rows(results / f"tables/table-{name}.csv")
        assert {row["published"] for row in rows} == {"nan"}  # withheld, as this is simulated
        assert "nan" not in {r["measured"] for r in rows if r["case"].endswith(("mean", "median"))}
    for name in ("accuracy", "ablation", "confusion"):
        assert (results / f"figures/chewie-{name}-direction.png").exists()
    assert "query spike rate" in (results / "tables/jango-probes-direction.md").read_text()
    assert len(read_rows(results / "tables/jango-ensembles.csv")) == 2 + 2 + 3


def test_restl_has_its_tables_and_figures(rehearsal):
    results = rehearsal / "restl"
    for name in "12":
        rows = read_rows(results / f"tables/table-{name}.csv")
        assert {row["published"] for row in rows} == {"nan"}  # withheld, as this is simulated
        measured = [row["measured"] for row in rows if row["case"].endswith(("mean", "01"))]
        assert len(measured) == 2 * 22
        assert "nan" not in measured
    for name in ("accuracy-imagery", "features-tsne", "made-signals"):
        assert (results / f"figures/iv-2a-{name}.png").exists()


def test_a_study_without_its_login_is_named_first_and_the_others_run(tmp_path):
    for name, source in {
        "locked": "ma-2023",
        "open": {"simulator": {"days": [0, 1], "trials": 12}},
    }.items():
        source_study(tmp_path, source, name=name).rename(tmp_path / f"{name}.yaml")
    (tmp_path / "both.yaml").write_text("studies: [locked.yaml, open.yaml]")
    done = command("run", "both.yaml", cwd=tmp_path, check=False)
    assert re.search(r"(?s)locked is left out.*DRYAD_CLIENT_ID.*\[1/", done.stdout)
    assert done.returncode == 1
    assert "the data of locked could not be had" in done.stderr
    assert "Not run." in (tmp_path / "results/both/index.html").read_text()
    assert {*driftline.open_results(tmp_path / "results/both/open").timings.method} == {"wiener"}


def test_studies_that_want_other_days_of_one_archive_share_its_download():
    first, second = (
        Download(path="a.7z", url="u", members={"1": "1"}),
        Download(path="a.7z", members={"2": "2"}),
    )
    assert merged([first, second]) == [Download(path="a.7z", url="u", members={"1": "1", "2": "2"})]
