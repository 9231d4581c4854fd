"""Variants, sweeps, tuning, several data sets, statistics, and a paper beside our results."""

import shutil
from collections import Counter
from graphlib import TopologicalSorter

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import ROOT, build, quick, read_rows, write_binned, write_study

from driftline.bundle import Bundle, load_info
from driftline.config.load import load_datasets
from driftline.config.published import load_published
from driftline.config.runs import resolve_runs
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.report.comparisons import paired_tests
from driftline.report.published import Paper
from driftline.report.results import Results, Run
from driftline.scoring.statistics import estimate, holm
from driftline.workflow.graph.expand import expand_file

PAPER = ROOT / "studies/unspc.yaml"


def published_numbers():
    return load_published(ROOT / "studies/unspc.published.yaml", load_datasets(PAPER))


def write_days(folder, count):
    for day in range(count):
        write_binned(
            folder / f"data/d{day}.nwb", *tuned_counts(day), day=day, electrodes=[*range(1, 13)]
        )


def test_estimates_are_students():
    values = np.random.default_rng(0).normal(0.3, 1, 7)
    expected = stats.ttest_1samp(values, 0)
    assert estimate(values)[1:4] == pytest.approx(
        [*expected.confidence_interval(), expected.pvalue]
    )


def test_holm():
    np.testing.assert_allclose(
        holm([0.01, 0.04, np.nan, 0.03, 0.005]), [0.03, 0.06, np.nan, 0.06, 0.02]
    )


def test_verdicts():
    wobble = np.tile([0.01, -0.01], 6)
    differences = [
        wobble[:5] + 0.2,
        wobble[:5] - 0.2,
        wobble[:5],
        wobble,
        wobble[:2] + 9,
        wobble * np.nan,
    ]
    few = "too few days to tell"
    assert paired_tests(differences).verdict.tolist() == [
        "ahead",
        "behind",
        few,
        "no clear difference",
        few,
        "no score",
    ]
    assert paired_tests([np.full(5, 0.1)], "seeds").verdict.tolist() == ["seeds cannot tell"]


def test_variants_and_sweeps_reach_their_tables_with_days_as_the_unit(tmp_path):
    write_days(tmp_path, 5)
    family = {
        "variants": {"Raw": {"smoothing": {"kind": "none"}}, "mixed": {"split": "random"}},
        "sweep": {"taps": [1, 4]},
    }
    study = write_study(
        tmp_path, methods=[{"wiener": family}, {"wiener": {"access": "oracle"}}], seeds=4
    )
    report = build(study, report=True)["report"]
    scores = pd.read_csv(report / "scores.csv").query(
        "metric == 'r2' and role == 'new' and access != 'oracle'"
    )
    by_day = scores.pivot_table("value", "recording", "variant")
    assert set(scores[scores.leaky].variant) == {"mixed"}

    summary = pd.read_csv(report / "tables/summary.csv").set_index("run")
    interval = stats.ttest_1samp(by_day.default, 0).confidence_interval()
    assert summary.loc["wiener", ["score_low", "score_high"]].tolist() == pytest.approx(
        [*interval], abs=1e-5
    )
    ablation = pd.read_csv(report / "tables/ablation-position.csv").set_index("run")
    expected = stats.ttest_rel(by_day.Raw, by_day.default).pvalue
    assert ablation.p_holm["wiener (Raw)"] == pytest.approx(expected, abs=1e-5)
    assert np.isnan(ablation.p["wiener (mixed)"])
    assert by_day["taps=4"].tolist() == by_day.default.tolist() != by_day["taps=1"].tolist()
    assert (report / "figures/sensitivity-position.png").exists()
    assert "taps=" not in (report / "tables/summary.md").read_text()  # A sweep cannot win.
    assert "for these recordings only" in (report / "tables/tests-seeds-position.md").read_text()


def test_the_random_split_interleaves_trials_and_shares_none(tmp_path):
    write_days(tmp_path, 2)
    built = build(write_study(tmp_path, methods=[{"wiener": {"split": "random"}}]))
    early, late = (
        Bundle.load(built[f"{part} signal/d1_"]).arrays["windows"][:, 0]
        for part in ("calibration", "test")
    )
    assert (len(early), sorted([*early, *late])) == (12, [*range(0, 400, 20)])
    assert early.max() > late.min()


def stages_of(expansion, wanted=lambda row: True):
    return Counter(
        stage
        for stage, _ in {(row["stage"], row["task"]) for row in expansion.timed if wanted(row)}
    )


def test_tables_2_and_3_compute_each_distinct_fit_and_adaptation_once(monkeypatch):
    monkeypatch.setattr("driftline.config.runs.REHEARSED_VALUES", 9)
    expansion = expand_file(PAPER, rehearse=True)

    def in_tables(row):
        return row["dataset"] == "c1" and row["method"] in ("static", "rpd", "unspc")

    assert (
        len({(row["method"], row["variant"]) for row in expansion.timed if in_tables(row)})
        == 10 + 14
    )
    # Fits: static, and one for each α. Adaptations: rpd's rescaling, UnSPC, 7 ablations, 10 values.
    counts = stages_of(expansion, in_tables)
    assert (counts["fit"], counts["adapt"]) == (5, 19)
    shared = {
        row["task"] for row in expansion.timed if in_tables(row) and row["variant"] == "default"
    }
    assert (
        sum(name.startswith("chewie/") and "rpd" not in name for name in shared) == 7
    )  # Table I's own


def test_one_cyclegan_aligner_serves_all_targets(tmp_path):
    write_days(tmp_path, 3)
    targets = {"a": "cursor_pos", "b": {"derivative_of": "cursor_pos"}}
    counts = stages_of(
        expand_file(
            write_study(tmp_path, data={"targets": targets}, methods=["wiener", "cyclegan"])
        ),
        lambda row: row["method"] == "cyclegan",
    )
    assert (counts["fit"], counts["adapt"]) == (2, 2)


def test_the_papers_study_keeps_jangos_alpha():
    alphas = {
        name: next(run for run in resolve_runs(study) if run.label == "unspc").fit_settings.alpha
        for name, study in load_datasets(PAPER).items()
    }
    assert alphas == {"chewie": 1, "jango": 0.1, "mihili": 1, "c1": 1, "human": 1}


@pytest.mark.parametrize("validation_days", [0, 1])
def test_tuning_picks_the_best_candidate_and_sees_no_test_part(tmp_path, validation_days):
    write_days(tmp_path, 3)
    slow, quick_filter = ({"kind": "exponential", "tau_ms": tau} for tau in (5000, 50))
    methods = [
        {"wiener": {"taps": 1, "smoothing": slow, "search": {"smoothing": [slow, quick_filter]}}},
        {"wiener": {"taps": 1, "smoothing": quick_filter, "variant": "best"}},
    ]
    study = write_study(
        tmp_path, methods=methods, tune={"budget": 3}, protocol={"validation_days": validation_days}
    )
    built = build(study, report=True)
    choice = "choice/wiener (tuned)/position"
    assert load_info(built[choice])["chosen"] == 1
    assert built["predict/wiener (tuned)/position/d2"] == built["predict/wiener (best)/position/d2"]
    assert "tau_ms: 50" in read_rows(built["report"] / "tables/tuning.csv")[0]["chosen"]
    assert {row["days"] for row in read_rows(built["report"] / "tables/summary.csv")} == {
        str(2 - validation_days)
    }

    shutil.rmtree(tmp_path / "results/store/keys")
    for day in range(3):
        if day != 1 or not validation_days:
            with h5py.File(tmp_path / f"data/d{day}.nwb", "r+") as file:
                file["processing/ecephys/counts/data"][240:] = 1
                file["processing/behavior/cursor_pos/data"][240:] = 0
    assert build(study)[choice] == built[choice]


@pytest.mark.parametrize("rehearse", [False, True])
def test_every_method_gets_the_same_budget_and_jobs_form_no_cycle(tmp_path, rehearse):
    write_days(tmp_path, 3)
    names = [
        "static",
        "renorm",
        "wiener",
        "rpd",
        "unspc",
        "oracle",
        "cyclegan",
        "wdgrl",
        "dadcf",
        "lfda",
        "sesa",
        "adan",
        "stabiliser",
    ]
    study = write_study(
        tmp_path, methods=names, tune={}, protocol={"shots": 2, "validation_days": 1}
    )
    tuned = [run for run in resolve_runs(load_datasets(study)[""]) if run.kind == "tuned"]
    assert [len(run.candidates) for run in tuned] == [8] * len(names)
    tasks, jobs = expand_file(study, rehearse=rehearse).graph.tasks, TopologicalSorter()
    for task in tasks.values():
        jobs.add(
            task.job, *{tasks[name].job for name in task.input_names if name in tasks} - {task.job}
        )
    assert [*jobs.static_order()][-1] == "report/all"


def test_a_diverged_model_is_reported_as_failed_and_has_no_mean(tmp_path):
    write_days(tmp_path, 2)
    report = build(
        write_study(tmp_path, methods=[quick("renorm", learning_rate=1e30), "wiener"]), report=True
    )["report"]
    assert {(row["method"], row["failed"]) for row in read_rows(report / "scores.csv")} == {
        ("renorm", "True"),
        ("wiener", "False"),
    }
    assert read_rows(report / "tables/summary.csv")[0]["r2"] == "nan"
    assert "it failed, as training diverged (seed 0, 1)" in (report / "report.html").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"methods": [{"wiener": {"sweep": {"tap": [1]}}}]},
            "wiener.sweep.tap: unknown key.*'taps'",
        ),
        (
            {"methods": [{"wiener": {"sweep": {"taps": [1, 0]}}}]},
            "wiener.sweep.taps: .*greater than",
        ),
        (
            {"methods": [{"wiener": {"variants": {"a": {"tabs": 1}}}}]},
            "variants.a.tabs: unknown key",
        ),
        ({"methods": [{"wiener": {"search": {"taps": [1]}}}]}, "without `tune`"),
        ({"settings": {"alfa": 1}}, "settings.alfa: unknown key.*'alpha'"),
        ({"showcase": "wiener"}, "not among the runs with features"),
        ({"reference": "weiner"}, "reference: 'weiner' is not among the runs"),
        ({"published": "nope.yaml"}, "nope.yaml is no file"),
        ({"datasets": {"b": {"protocol": {"calibration": 2}}}}, "datasets.b: protocol.calibration"),
        ({"protocol": {"source_days": "pairs", "validation_days": 1}}, "every day is tested on"),
    ],
)
def test_bad_experiments_are_refused(tmp_path, change, message):
    write_days(tmp_path, 2)
    with pytest.raises(InputError, match=message):
        expand_file(write_study(tmp_path, **change))


def made_up(r2_by_run, *, simulated=False, source="ma-2023"):
    """Results in the place of Chewie's three later days, with these scores a little varied."""
    wobble, days = np.array([0.01, 0, -0.01]), ["20160928", "20161013", "20161104"]
    cases = pd.DataFrame({"source": "20160927", "recording": days, "role": "new", "days": 1})
    scores = pd.concat(
        cases.assign(
            run=label,
            target="velocity",
            metric="r2",
            seed=seed,
            value=r2 + len(label) * wobble + (label == "unspc") * 2 * wobble,
        )
        for label, r2 in r2_by_run.items()
        for seed in range(5)
    )
    blank = dict.fromkeys(Run.__dataclass_fields__, "") | {"kind": "listed"}
    runs = [
        Run(**blank | {"label": label, "from_description": label == "lfda"}) for label in r2_by_run
    ]
    given = {"name": "chewie", "cases": cases, "scores": scores, "all_runs": runs}
    given |= {
        "declined": pd.DataFrame({"run": [], "job_failed": np.array([], bool)}),
        "recordings": pd.DataFrame({"simulated": [simulated]}),
        "settings": {
            "seeds": 5,
            "protocol": {"shots": 8, "kind": "cross-day"},
            "data": {"source": {source: {}}},
        },
        "confusions": {},
    }
    return Results(**dict.fromkeys(Results.__dataclass_fields__) | given)


def test_claims_get_their_verdicts_and_numbers_show_only_on_the_papers_own_data():
    published = published_numbers()
    blank = {"text": "", "cases": ["C1", "C2", "C3"], "better": "unspc", "alike": []}
    rivals = ["static"], ["static", "oracle"], ["wdgrl"], ["lfda"], ["adan"]
    published["claims"] = [blank | {"than": than} for than in rivals]
    published["claims"] += [
        blank | {"better": "", "than": [], "alike": ["unspc", "wdgrl"], "within": 0.05}
    ]
    r2 = {"unspc": 0.7, "static": 0.3, "oracle": 0.9, "wdgrl": 0.7, "lfda": 0.1}
    paper = Paper(published, [made_up(r2)])
    assert paper.claims().numbers.verdict.tolist() == [
        "holds",
        "fails",
        "inconclusive",
        "not comparable",
        "inconclusive",
        "holds",
    ]
    table = paper.tables()[0].numbers.set_index(["run", "case", "metric"])
    assert table.loc["unspc", "C2", "r2"].tolist() == pytest.approx([0.7, 0.7877], abs=0.015)
    assert np.isnan(table.published["unspc", "J1", "r2"])

    for other in made_up(r2, simulated=True), made_up(r2, source="dandi"):
        paper = Paper(published, [other])
        assert set(paper.claims().numbers.verdict) == {"not comparable"}
        assert paper.tables()[0].numbers.published.isna().all()


def test_the_published_file_names_the_days_of_the_study():
    studies = load_datasets(PAPER)
    for case in published_numbers()["cases"].values():
        days = studies[case["dataset"]].data.source[case["source"]]["days"]
        assert (days[0], case["recording"] in days) == (case["trained_on"], True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("than: [sesa]", "than: [seas]", "no run is named 'seas'. Did you mean 'sesa'"),
        ("than: [sesa]", "than: []", "give `better` with `than`"),
        ("dataset: jango", "dataset: django", "no data set is named 'django'"),
        ("cases: *human", "cases: [C1, C0 to C1]", "counts a day twice"),
        ("table-4:", "summary:", "name each table as in"),
    ],
)
def test_a_mistake_in_a_published_file_is_refused_before_training(tmp_path, old, new, message):
    text = (ROOT / "studies/unspc.published.yaml").read_text(encoding="utf-8")
    (tmp_path / "a.yaml").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_published(tmp_path / "a.yaml", load_datasets(PAPER))


def test_blank_entries_stay_and_a_data_set_can_turn_tuning_off(tmp_path):
    text = """
        data: {source: simulator}
        tune: true
        methods: [wiener: {variants: {same: }, search: {smoothing: [{kind: gaussian}]}}]
        datasets: {a: , b: {tune: , methods: wiener}}"""
    (tmp_path / "a.yaml").write_text(text)
    a, b = map(resolve_runs, load_datasets(tmp_path / "a.yaml").values())
    assert [(run.variant, run.offline) for run in a] == [
        ("default", False),
        ("same", False),
        ("tuned", True),
    ]
    assert [run.label for run in b] == ["wiener"]


def test_a_listed_leaky_run_is_marked_and_cannot_win(tmp_path):
    write_days(tmp_path, 2)
    study = write_study(tmp_path, methods=[quick("static"), quick("renorm", split="random")])
    page = (build(study, report=True)["report"] / "report.html").read_text()
    assert "Leaky (trials split at random): renorm." in page
    assert "static scores a mean" in page
