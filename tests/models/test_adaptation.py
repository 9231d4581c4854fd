"""Which stages make a new day's model, and in what order."""

from dataclasses import replace

import pytest

from driftline.methods.interface import OnNewDay, Stage
from driftline.models.adaptation import model_for_new_day

SHARED = Stage("align", serves_all_targets=True)


@pytest.mark.parametrize(
    ("adaptation", "calls", "kept"),
    [
        (OnNewDay.KEEP, ["fit"], ["fit"]),
        (OnNewDay.REFIT, ["refit"], ["refit"]),
        (Stage("adapt"), ["fit", "adapt(fit)"], ["adapt(fit)"]),
        (SHARED, ["fit", "align()"], ["fit", "align()"]),
        (
            replace(SHARED, read_out=Stage("read")),
            ["fit", "align()", "read(fit, align())"],
            ["fit", "align()", "read(fit, align())"],
        ),
    ],
    ids=["kept", "refitted", "adapted", "shared", "read out"],
)
def test_each_stage_runs_once_on_the_results_before_it(adaptation, calls, kept):
    made = []

    def run(name):
        made.append(name)
        return name

    results = model_for_new_day(
        adaptation,
        fitted=lambda: run("fit"),
        refitted=lambda: run("refit"),
        adapted=lambda stage, so_far: run(f"{stage.function}({', '.join(so_far)})"),
    )
    assert (made, results) == (calls, kept)
