"""How well the rig's health ranks a decoder's true R², over all pairs of days.

usage: python benchmarks/health.py RESULTS [DAY...]

RESULTS is the folder of studies/steady-wrist.yaml. Pairs with any DAY are also given apart.
"""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from driftline.bundle import Bundle
from driftline.context import Context
from driftline.methods import steady
from driftline.methods.regressor import Regressor
from driftline.models.storage import from_bundle
from driftline.part import Part
from driftline.rig import health
from driftline.store.tasks import Graph, replace_names
from driftline.workflow.publish import read_provenance
from driftline.workflow.steps.granted import Granted
from driftline.workflow.workspace import store_in

OURS = "dataset == 'pairs' and variant == 'default'"


def decoded(model: Regressor, targets: Iterable[str], part: Part) -> np.ndarray:
    return np.hstack([model.predict(part, Context(seeds=(0,), target=t))[0] for t in targets])


def healths(results: Path) -> pd.DataFrame:
    """Each from the two calibration parts alone."""
    provenance, store = read_provenance(results), store_in(results.absolute().parent)
    graph, rows = Graph.from_json(provenance["graph"]), []

    def inputs_of(task: str) -> dict:
        return replace_names(
            graph.tasks[task].inputs, lambda name: store.path(graph.results[name].digest)
        )

    adapted = pd.DataFrame(provenance["timed"]).query(f"{OURS} and stage == 'adapt'")
    for row in adapted.drop_duplicates("task").itertuples():
        (source,) = inputs_of(graph.tasks[row.task].inputs["model"][0])["source"]
        then, now = (Granted(**each).part({}) for each in (source, inputs_of(row.task)["day"]))
        stored = Bundle.load(store.path(graph.results[row.task].digest))
        model = from_bundle(steady.METHOD.regressor, stored)
        true = np.hstack([task.labels for task in then.tasks.values()])
        today = health.decoded_tuning(now, partial(decoded, model, then.tasks))
        tunings = health.tuning(then, true), today
        rows.append([row.source, row.recording, health.score_of(*tunings)])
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
        print(f"{name}, {len(some)} pairs: health {ranks.health:.2f}, days {ranks.nearness:.2f}")
    print(pairs.groupby(pairs.health < health.RELABEL_BELOW).value.describe().round(2))


if __name__ == "__main__":
    main(*sys.argv[1:])
