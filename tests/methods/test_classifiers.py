"""The methods that only classify trials: LDA against its reference, and a study of two."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import build, quick, read_rows, write_study
from support.methods import apply, trained
from support.reaches import TARGETS, write_day

from driftline.conformance.problem import SOURCE, TEST, as_classes
from driftline.workflow.graph.expand import expand_file


def test_lda_is_scikit_learns_on_mean_square_roots():
    def means(day):
        roots = np.sqrt(day.signal.astype(float))
        return [roots[a:b][day.valid[a:b]].mean(axis=0) for a, b in day.windows]

    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    expected = reference.fit(means(SOURCE), as_classes(SOURCE).classes).predict_proba(means(TEST))
    found = apply(trained("lda", "zero-shot").classify)
    np.testing.assert_allclose(found[0], expected, atol=1e-3)


def test_sdactm_starts_from_the_stored_dactm_and_reports_its_spike_rates(tmp_path):
    for day in range(2):
        write_day(tmp_path / f"data/day{day}.nwb", 0, again=day)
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
