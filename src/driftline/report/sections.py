"""One data set's tables and figures, saved and arranged for the page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from driftline.report import comparisons, data_tables, internals, tables, variants
from driftline.report.figures import save_data_figure, save_figures, save_study_figures
from driftline.report.online import online_tables
from driftline.report.results import Results
from driftline.report.summary import gaps, verdict
from driftline.report.tables import Table


def save_section(results: Results, summary: pd.DataFrame, out: Path) -> dict[str, Any]:
    def saved(*found: Table) -> list[Table]:
        named = [replace(table, name=results.prefix + table.name) for table in found]
        for table in named:
            table.save(out / "tables")
        return named

    targets = [
        {
            "name": target,
            "verdict": verdict(results, summary, target),
            "figures": save_figures(results, target, out / "figures"),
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
        "results": results,
        "summary": saved(
            tables.summary_table(results, summary),
            *(table for each in results.targets for table in variants.rest_table(results, each)),
            *variants.tuning_table(results),
            *internals.weights_table(results),
        ),
        "figures": save_study_figures(results, out / "figures"),
        "gaps": gaps(results),
        "warnings": data_tables.warnings(results),
        "targets": targets,
        "recordings": recordings,
        "faults": faults,
        "data_figure": save_data_figure(results, out / "figures"),
    }
