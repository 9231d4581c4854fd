"""One data set's tables, saved and arranged for the page."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from driftline.report import comparisons, data_tables, internals, tables, variants
from driftline.report.online import online_tables
from driftline.report.results import Results
from driftline.report.summary import missing_scores, verdict
from driftline.report.tables import Table


def save_section(results: Results, summary: pd.DataFrame, folder: Path) -> dict[str, Any]:
    def saved(*found: Table) -> list[dict[str, Any]]:
        return [replace(table, name=results.prefix + table.name).save(folder) for table in found]

    targets = [
        {
            "name": target,
            "verdict": verdict(results, summary, target),
            "online": saved(*online_tables(results, target)),
            "by_day": saved(tables.day_table(results, target))[0],
            "tests": saved(*comparisons.comparison_tables(results, target)),
            "tests_by_day": saved(*comparisons.day_tests(results, target)),
            "variants": saved(
                *variants.variant_table(results, summary, target, "variant"),
                *variants.variant_table(results, summary, target, "sweep"),
                *internals.probe_table(results, target),
            ),
        }
        for target in results.targets
    ]
    recordings, faults = saved(
        data_tables.recordings_table(results), data_tables.faults_table(results)
    )
    return {
        **{key: getattr(results, key) for key in ("name", "marks", "credits", "settings", "shots")},
        "simulated": results.simulated,
        "words": results.words._asdict(),
        "runs": [asdict(run) for run in results.all_runs if run.kind in ("listed", "variant")],
        "summary": saved(
            tables.summary_table(results, summary),
            *(table for each in results.targets for table in variants.rest_table(results, each)),
            *variants.tuning_table(results),
            *internals.weights_table(results),
        ),
        "missing_scores": missing_scores(results),
        "warnings": data_tables.warnings(results),
        "targets": targets,
        "recordings": recordings,
        "faults": faults,
    }
