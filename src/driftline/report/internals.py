"""Tables of what lies inside some runs: an ensemble's weights, and what a method's probe found."""

import numpy as np
import pandas as pd

from driftline.report.online import METRICS as ONLINE_METRICS
from driftline.report.results import METRIC_NAMES, Results
from driftline.report.tables import Table, number, with_spread


def weights_table(results: Results) -> list[Table]:
    rows = [
        (each.run.label, each.target, member, np.mean(by_seed), pd.Series(by_seed).std())
        for each in results.weights
        for member, by_seed in zip(each.run.settings["members"], each.by_seed.T, strict=True)
    ]
    if not rows:
        return []
    table = pd.DataFrame(rows, columns=["run", "target", "member", "weight", "sd_over_seeds"])
    header = ["Ensemble", "Target", "Member", "Weight"]
    cells = [[*names, with_spread(weight, spread)] for *names, weight, spread in rows]
    caption = (
        "Each ensemble's weights, ± SD over seeds. They were chosen for each seed, in steps of "
        "0.05, on the validation days. No test day played a part."
    )
    return [Table("ensembles", results.marked(caption), table, header, cells)]


def probe_table(results: Results, target: str) -> list[Table]:
    lines = results.scores.query("target == @target and role == 'new'")
    lines = lines[~lines.metric.isin([*METRIC_NAMES, *ONLINE_METRICS])]
    if lines.empty:
        return []
    table = lines.groupby(["run", "metric"], sort=False).value.mean().reset_index()
    cells = [[run, name, number(value)] for run, name, value in table.itertuples(index=False)]
    caption = f"Measured inside the models for {target}: means over the later days and seeds."
    header = ["Method", "Measure", "Value"]
    return [Table(f"probes-{target}", results.marked(caption), table, header, cells)]
