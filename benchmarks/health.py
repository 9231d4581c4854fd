"""How well the rig's health ranks a decoder's true R², over all pairs of days.

usage: python benchmarks/health.py RESULTS [DAY...]

RESULTS is the folder of studies/steady-wrist.yaml. Pairs with any DAY are also given apart.
"""

import pkgutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from driftline.bundle import Bundle
from driftline.methods.steady import METHOD
from driftline.rig import health
from driftline.runner.publish import read_provenance
from driftline.runner.workspace import store_in
from driftline.steps.handed import Handed
from driftline.store.tasks import Graph, replace_names
from driftline.training.context import Context

OURS = "dataset == 'pairs' and variant == 'default'"


def healths(results: Path) -> pd.DataFrame:
    """Each from the two calibration parts alone."""
    provenance, store = read_provenance(results), store_in(results.absolute().parent)
    graph, predict, rows = (
        Graph.from_json(provenance["graph"]),
        pkgutil.resolve_name(METHOD.predict),
        [],
    )

    def inputs_of(task: str) -> dict:
        return replace_names(
            graph.tasks[task].inputs, lambda name: store.path(graph.results[name].digest)
        )

    adapted = pd.DataFrame(provenance["timed"]).query(f"{OURS} and stage == 'adapt'")
    for row in adapted.drop_duplicates("task").itertuples():
        (source,) = inputs_of(graph.tasks[row.task].inputs["model"][0])["source"]
        then, now = (Handed(**each).part({}) for each in (source, inputs_of(row.task)["day"]))
        model = Bundle.load(store.path(graph.results[row.task].digest))
        decoded = [predict(model, now, Context(seeds=(0,), target=name))[0] for name in then.tasks]
        true = [task.labels for task in then.tasks.values()]
        tunings = health.tuning(then, np.hstack(true)), health.tuning(now, np.hstack(decoded))
        rows.append([row.source, row.recording, health.similarity(*tunings)])
    return pd.DataFrame(rows, columns=["source", "recording", "health"])


def main(results: str, *apart: str) -> None:
    scores = pd.read_csv(Path(results, "scores.csv")).query(f"{OURS} and metric == 'r2'")
    pairs = scores.groupby(["source", "recording"], as_index=False)[["value", "days"]].mean()
    pairs = pairs.merge(healths(Path(results))).assign(nearness=lambda table: -table.days.abs())
    is_apart = pairs.source.isin(apart) | pairs.recording.isin(apart)
    for name, some in {
        "All": pairs,
        "Apart": pairs[is_apart],
        "The others": pairs[~is_apart],
    }.items():
        ranks = some[["value", "health", "nearness"]].corr("spearman").value
        print(
            f"{name}, {len(some)} pairs: health {ranks.health:.2f}, days elapsed {ranks.nearness:.2f}"
        )
    print(pairs.groupby(pairs.health < health.RELABEL_BELOW).value.describe().round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
