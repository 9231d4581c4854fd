"""Holds every method that only classifies trials to the interface, and runs them in a study."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import build, command, quick, read_rows, write_study
from test_few_shot import TARGETS, write_day
from test_methods import CLASSIFIERS, SEEDS, SOURCE, TEST, apply, as_classes, train, trained

from driftline.bundle import Bundle
from driftline.methods.registry import load_method
from driftline.study.expand import expand_file


@pytest.mark.parametrize("name", CLASSIFIERS)
class TestEveryClassifier:
    @pytest.fixture(autouse=True)
    def _trained(self, name):
        self.method, self.model = load_method(name), trained(name, "zero-shot", SEEDS)
        self.chances = self.classify(TEST)

    def classify(self, part, model=None, seeds=SEEDS):
        return apply(self.method.classify, model or self.model, part, seeds)

    def test_learns_an_easy_problem(self):
        np.testing.assert_allclose(self.chances.sum(axis=2), 1, atol=1e-5)
        assert (self.chances.argmax(axis=2) == as_classes(TEST).classes).mean() > 0.7

    def test_a_trial_does_not_depend_on_the_others_or_on_any_bin_outside_it(self):
        start, stop = TEST.windows[3]
        signal = np.random.default_rng(0).integers(0, 200, TEST.signal.shape).astype(np.uint8)
        signal[start:stop] = TEST.signal[start:stop]
        for others in ([], [[stop, stop + 60]], TEST.windows[4:].tolist()):
            part = replace(TEST, signal=signal, windows=np.array([[start, stop], *others]))
            np.testing.assert_allclose(self.classify(part)[:, 0], self.chances[:, 3], atol=1e-5)

    def test_silence_gives_no_nan(self):
        signal = TEST.signal.copy()
        signal[:, 3] = signal[:60] = 0
        assert np.isfinite(self.classify(replace(TEST, signal=signal))).all()

    def test_a_seed_alone_decides_its_result(self, name, tmp_path):
        with torch.device("meta"):  # A tensor made without a device lands here, and cannot mix.
            train(name, "zero-shot", (7, 1)).save(tmp_path / "model")
            in_other_company = self.classify(TEST, Bundle.load(tmp_path / "model"), (7, 1))
        np.testing.assert_allclose(in_other_company[1], self.chances[1], atol=1e-4)
        assert np.array_equal(*self.chances) != self.method.trains


def test_lda_is_scikit_learns_on_mean_square_roots():
    def means(day):
        roots = np.sqrt(day.signal.astype(float))
        return [roots[a:b][day.valid[a:b]].mean(axis=0) for a, b in day.windows]

    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    expected = reference.fit(means(SOURCE), as_classes(SOURCE).classes).predict_proba(means(TEST))
    found = apply(load_method("lda").classify, trained("lda", "zero-shot", SEEDS))
    np.testing.assert_allclose(found[0], expected, atol=1e-3)


def test_sdactm_starts_from_the_stored_dactm_and_reports_its_spike_rates(tmp_path):
    for day in range(2):
        write_day(tmp_path / f"data/day{day}.nwb", 0)
    study = write_study(
        tmp_path,
        data={"targets": TARGETS, "group": "file", "match": "position"},
        methods=[quick("dactm"), quick("sdactm")],
    )
    assert expand_file(study).graph.tasks["fit/sdactm/direction"].inputs["model"] == [
        "fit/dactm/direction"
    ]
    rows = read_rows(build(study)["scores"])
    rates = [float(row["value"]) for row in rows if row["metric"].endswith("spike rate")]
    assert len(rates) == 2 * 2 * 4  # days, seeds and branches
    assert all(0 < rate < 0.5 for rate in rates)
    assert {row["declined"] for row in rows if row["target"] == "position"} == {
        "it classifies trials, and this target is continuous"
    }


def test_the_dactm_paper_rehearses(tmp_path):
    command("run", "dactm", "--rehearse", cwd=tmp_path)
    results = tmp_path / "results/dactm-rehearsal"
    for name in "123":
        rows = read_rows(results / f"tables/table-{name}.csv")
        assert {row["published"] for row in rows} == {"nan"}  # withheld, as this is simulated
        assert "nan" not in {r["measured"] for r in rows if r["case"].endswith(("mean", "median"))}
    for name in ("accuracy", "ablation", "confusion"):
        assert (results / f"figures/chewie-{name}-direction.png").exists()
    assert "query spike rate" in (results / "tables/jango-probes-direction.md").read_text()
    assert len(read_rows(results / "tables/jango-ensembles.csv")) == 2 + 2 + 3
