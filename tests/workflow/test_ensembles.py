"""Weighted means of stored predictions, and the validation days that weigh them."""

import numpy as np
import pytest
from scipy.stats import ttest_rel
from support import build, quick, read_rows, write_binned, write_study

from driftline.bundle import Bundle
from driftline.conformance.problem import tuned_counts
from driftline.errors import InputError
from driftline.workflow.graph.expand import expand_file
from driftline.workflow.steps import ensemble

METHODS = ["wiener", quick("renorm")]
PAIR = {"Pair": ["wiener", "Renorm"]}


def study_in(folder, scrambled=(), validation_days=1, **top):
    for day in range(5):
        counts, position = tuned_counts(day)
        position = position[::-1] if day in scrambled else position
        write_binned(folder / f"data/day{day}.nwb", counts, position, day=day)
    top = {"methods": METHODS, "ensembles": PAIR, "seeds": 3} | top
    protocol = {"validation_days": validation_days}
    return write_study(folder, data={"match": "position"}, protocol=protocol, **top)


def weighed(folder, labels, *predictions, **info):
    labels.save(folder / "labels")
    for index, each in enumerate(predictions):
        Bundle({"predictions": np.array(each, np.float32)}, info).save(folder / str(index))
    members = [
        [{"labels": folder / "labels", "predictions": folder / str(index)}]
        for index in range(len(predictions))
    ]
    ensemble.weigh(folder / "weights", members=members)
    return Bundle.load(folder / "weights").arrays["weights"].tolist()


def test_each_seed_gets_the_weights_that_made_its_truth(tmp_path):
    members = np.random.default_rng(0).normal(size=(3, 50, 2))
    truth = np.tensordot([0.15, 0.6, 0.25], members, 1)
    two_seeds = np.stack([members, members[::-1]], axis=1)
    found = weighed(tmp_path, Bundle({"labels": truth}), *two_seeds)
    assert found == [[0.15, 0.6, 0.25], [0.25, 0.6, 0.15]]
    assert len(ensemble.grid(3)) == 21 * 22 / 2


def test_of_weights_with_equal_accuracy_the_most_even_win(tmp_path):
    labels, names = Bundle(info={"classes": ["a"]}), ["a", "b"]
    assert weighed(tmp_path, labels, [[[0.9, 0.1]]], [[[0.6, 0.4]]], classes=names) == [[0.5, 0.5]]
    # The first is right, and outvotes the second from a weight of 0.4 / 0.55 up.
    found = weighed(tmp_path, labels, [[[0.65, 0.35]]], [[[0.1, 0.9]]], classes=names)
    assert found == [[0.75, 0.25]]


def test_an_ensemble_is_scored_and_reported_like_any_run(tmp_path):
    built = build(study_in(tmp_path, reference="ensemble (pair)"), report=True)
    weights = Bundle.load(built["weights/ensemble (Pair)/position/day0"]).arrays["weights"]
    names = [
        "predict/wiener/position",
        "predict/renorm/position",
        "mean/ensemble (Pair)/position/day0",
    ]
    *members, mean = (Bundle.load(built[f"{name}/day4"]).arrays["predictions"] for name in names)
    np.testing.assert_allclose(mean, np.einsum("sm,msto->sto", weights, members), atol=1e-6)

    tables = built["report"] / "tables"
    shown = [float(row["weight"]) for row in read_rows(tables / "ensembles.csv")]
    assert shown == pytest.approx(weights.mean(axis=0), abs=1e-5)
    rows = [r for r in read_rows(built["scores"]) if (r["metric"], r["role"]) == ("r2", "new")]
    ours, other = (
        np.reshape([float(row["value"]) for row in rows if row["method"] == name], (3, 3))
        for name in ("ensemble", "renorm")
    )
    summary = read_rows(tables / "summary.csv")[-1]
    assert float(summary["median"]) == pytest.approx(np.median(ours, axis=0).mean(), abs=1e-5)
    tests = [r for r in read_rows(tables / "tests-by-day-position.csv") if r["other"] == "renorm"]
    expected = ttest_rel(ours, other, axis=1).pvalue
    assert [float(row["p"]) for row in tests] == pytest.approx(expected, abs=1e-4)


def test_only_the_named_validation_day_weighs(tmp_path):
    def weights(name, scrambled):
        built = build(study_in(tmp_path / name, scrambled, validation_days=["day3"]))
        roles = {row["recording"]: row["role"] for row in read_rows(built["scores"])}
        assert (roles["day1"], roles["day3"]) == ("new", "validation")
        return built["weights/ensemble (Pair)/position/day0"].name

    assert weights("a", ()) == weights("b", (1, 2, 4)) != weights("c", (3,))


def test_a_member_that_declines_is_the_ensembles_reason(tmp_path):
    study = study_in(tmp_path, methods=["wiener", "lda"], ensembles={"e": ["wiener", "lda"]})
    rows = [row for row in read_rows(build(study)["scores"]) if row["method"] == "ensemble"]
    assert {row["declined"] for row in rows} == {
        "it classifies trials, and this target is continuous"
    }
    assert not any("ensemble" in name for name in expand_file(study, ["wiener"]).graph.tasks)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"validation_days": 0}, "Set protocol.validation_days"),
        ({"validation_days": ["day0"]}, "day0 is a source day"),
        ({"validation_days": -1}, "give a number of days, or their names"),
        ({"validation_days": "day7"}, "validation_days: no day is named 'day7'"),
        ({"ensembles": {"e": ["wiener", "renrom"]}}, "ensembles.e: 'renrom' is not among the runs"),
        ({"ensembles": {"e": ["wiener", "Wiener"]}}, "listed twice"),
        ({"ensembles": {"e": ["wiener"]}}, "ensembles.e: list two to four runs"),
        ({"methods": [{"wiener": {"split": "random"}}, "renorm"]}, "wiener is leaky"),
    ],
)
def test_a_wrong_ensemble_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        expand_file(study_in(tmp_path, **changes))
