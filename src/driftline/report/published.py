"""A paper's tables with our scores in them, and a verdict on each of its claims."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from driftline.bundle import Array
from driftline.report.comparisons import best_unit, paired_tests
from driftline.report.results import METRIC_NAMES, Results
from driftline.report.tables import Table, number, signed

TITLES = METRIC_NAMES | {"score": "R² or accuracy"}
HOLDS, FAILS, INCONCLUSIVE, NOT_COMPARABLE = "holds", "fails", "inconclusive", "not comparable"


class Paper:
    def __init__(self, published: dict[str, Any], datasets: Sequence[Results]) -> None:
        self.published, self.datasets = published, {each.name: each for each in datasets}

    def tables(self) -> list[Table]:
        return [self._table(name, table) for name, table in self.published["tables"].items()]

    def claims(self) -> Table:
        rows = [[claim["text"], *self._judge(claim)] for claim in self.published["claims"]]
        numbers = pd.DataFrame(rows, columns=["claim", "verdict", "evidence"])
        caption = (
            f"The claims of {self.published['paper']}. One holds if every difference that it "
            "names is clearly positive, and fails if any is clearly negative, by paired t-tests "
            "with Holm's correction."
        )
        return Table("claims", caption, numbers, ["Claim", "Verdict", "Evidence"], rows, prose=True)

    def _table(self, name: str, table: dict[str, Any]) -> Table:
        cases, metrics, rows = table["cases"], table["metrics"], []
        of_paper = table["rows"] | table.get("theirs_alone", {})
        columns = [*product(cases, metrics)]
        for label, values in of_paper.items():
            for (case, metric), value in zip(columns, values or ["-"] * len(columns), strict=True):
                printed = value if value != "-" and self._is_its_data(case) else np.nan
                printed /= 100 if metric in table["percent"] else 1
                measured = self._scores(case, label, metric).mean()
                rows.append((label, case, metric, measured, printed))
        numbers = pd.DataFrame(rows, columns=["run", "case", "metric", "measured", "published"])
        texts = [
            number(ours) + (f" ({theirs:.3f})" if np.isfinite(theirs) else "")
            for *_, ours, theirs in rows
        ]
        grid = np.reshape(texts, (-1, len(cases), len(metrics)))
        names = [TITLES[each] for each in metrics]
        labelled = [
            (self._marked(label, cases), each) for label, each in zip(of_paper, grid, strict=True)
        ]
        if len(cases) == 1:
            header = ["Method", *names]
            cells = [[label, *each[0].tolist()] for label, each in labelled]
        elif metrics == ["score"]:
            header = ["Method", *cases]
            cells = [[label, *each[:, 0].tolist()] for label, each in labelled]
        else:
            header = ["Method", "Metric", *cases]
            cells = [
                [label, metric, *each[:, index].tolist()]
                for index, metric in enumerate(names)
                for label, each in labelled
            ]
        return Table(name, self._caption(table), numbers, header, cells)

    def _caption(self, table: dict[str, Any]) -> str:
        brackets = ", with the paper's values in brackets" * any(table["rows"].values())
        notes = [table["title"], f"Our means over seeds{brackets}."]
        notes.append("A dash is a score that this run does not have.")
        if not all(map(self._is_its_data, table["cases"])):
            notes.append("Its values are withheld where this is not its own data.")
        if why := self.published.get("not_comparable"):
            notes.append(f"The paper's values are not comparable with ours: {why}")
        seconds, marks = [], []
        for case in dict.fromkeys(table["cases"]):
            place = self.published["cases"][case]
            if results := self._results(case):
                marks += results.marks
                if days := place.get("days"):
                    seconds.append(f"{case} {results.seconds_scored(place['target'], days):,.0f} s")
        notes += [f"Scored: {', '.join(seconds)}."] if seconds else []
        return " ".join([*notes, *dict.fromkeys(marks)])

    def _marked(self, label: str, cases: Sequence[str]) -> str:
        results = self._results(cases[0])
        if not results or not (run := results.run(label)):
            return label
        shots = {each.shots for each in map(self._results, cases) if each}
        given = {"few-shot": f", with {min(shots)}" * (len(shots) == 1), "oracle": ", with labels"}
        return (
            label
            + "-style" * run.from_description
            + given.get(run.access, "")
            + ", leaky" * (run.leaky and "leaky" not in label)
        )

    def _judge(self, claim: dict[str, Any]) -> tuple[str, str]:
        cases = claim["cases"]
        labels = [claim["better"], *claim["than"]] if claim["better"] else claim["alike"]
        if not cases or not labels:
            return NOT_COMPARABLE, "It is not a claim about a score."
        if not all(map(self._is_its_data, cases)):
            return NOT_COMPARABLE, "This is not the paper's own data."
        scores = {
            label: np.concatenate([self._scores(case, label, "score") for case in cases])
            for label in labels
        }
        if missing := [label for label, each in scores.items() if not np.isfinite(each).all()]:
            return INCONCLUSIVE, f"Scores are missing for {', '.join(missing)}."
        results = self.datasets[self.published["cases"][cases[0]]["dataset"]]
        runs = [run for run in map(results.run, labels) if run]
        if any(run.on_other_trials for run in runs):
            return NOT_COMPARABLE, "A leaky run is scored on other trials."
        unit = best_unit(results, len(scores[labels[0]]))
        verdict, evidence = (
            _ordering(claim, scores, unit) if claim["better"] else _range(claim, scores)
        )
        if styled := ", ".join(run.label for run in runs if run.from_description):
            return NOT_COMPARABLE, f"Built from a description only: {styled}. {evidence}"
        if why := self.published.get("not_comparable"):
            sentence = why[0].upper() + why[1:]
            return NOT_COMPARABLE, f"{sentence} On our split it is: {verdict}. {evidence}"
        return verdict, evidence

    def _results(self, case: str) -> Results | None:
        return self.datasets.get(self.published["cases"][case]["dataset"])

    def _scores(self, case: str, label: str, metric: str) -> Array:
        """(day, seed); NaN if the study does not have it."""
        place = self.published["cases"][case]
        if not (results := self._results(case)):
            return np.full((1, 1), np.nan)
        run, rows = results.run(label), self._rows(results, place)
        if not run or not rows.any():
            return np.full((1, results.settings["seeds"]), np.nan)
        scores = results.by_case_and_seed(run, place["target"], metric)[rows]
        return np.median(scores, axis=0, keepdims=True) if place.get("median") else scores

    def _is_its_data(self, case: str) -> bool:
        place = self.published["cases"][case]
        results = self._results(case)
        return bool(
            results
            and not results.simulated
            and place["source"] in (results.settings["data"]["source"] or ["files"])
            and self._rows(results, place).any()
        )

    @staticmethod
    def _rows(results: Results, place: dict[str, str]) -> Array:
        cases = results.cases
        if place.get("days"):
            return (cases.role == place["days"]).to_numpy()
        from_source = cases.source == (place["trained_on"] or cases.source)
        return (from_source & (cases.recording == place["recording"])).to_numpy()


def _ordering(claim: dict[str, Any], scores: dict[str, Array], unit: str) -> tuple[str, str]:
    """Scores are (day, seed)."""
    best = scores[claim["better"]]
    axis = int(unit != "seeds")
    found = paired_tests([(best - scores[label]).mean(axis=axis) for label in claim["than"]], unit)
    parts = [
        f"{signed(row.difference)} against {label} ({row.verdict})"
        for label, row in zip(claim["than"], found.itertuples(), strict=True)
    ]
    scope = unit if axis else "seeds, so for these recordings only"
    evidence = f"{claim['better']}: {'; '.join(parts)}. Over {found.units[0]} {scope}."
    if (found.verdict == "behind").any():
        return FAILS, evidence
    return HOLDS if (found.verdict == "ahead").all() else INCONCLUSIVE, evidence


def _range(claim: dict[str, Any], scores: dict[str, Array]) -> tuple[str, str]:
    spread = np.ptp([each.mean() for each in scores.values()])
    evidence = f"The score ranges over {spread:.3f}, against {claim['within']:g}."
    return HOLDS if spread <= claim["within"] else FAILS, evidence
