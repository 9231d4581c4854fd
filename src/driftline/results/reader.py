"""`driftline.open_results`: a published study as tables and arrays. It runs no method's code."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from driftline.bundle import Bundle
from driftline.errors import InputError
from driftline.results.folder import Published, narrowed
from driftline.scoring.metrics import chosen_classes
from driftline.spreadsheet import as_written

NAMES = ("dataset", "source", "recording", "method", "variant", "access", "target")


class Results:
    def __init__(self, folder: Path | str) -> None:
        self._published = Published(Path(folder))
        self.folder = self._published.folder

    def __repr__(self) -> str:
        return f"<Results of {self.folder}: scores, summary, timings, predictions(method, …)>"

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each recording, run, seed, target and metric."""
        return self._table("scores.csv")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each run and target, with its mean over the new days."""
        return self._table(self._published.file("tables/summary.csv"))

    @cached_property
    def timings(self) -> pd.DataFrame:
        return self._table("timings.csv")

    def predictions(self, method: str, **which: str) -> xr.Dataset:
        """On one recording's test part. `which` may hold any of `scores`' columns that name it."""
        graph = self._published.graph
        scorers = [graph.tasks[d["scores"]] for d in self._published.scoring.inputs["datasets"]]
        rows = [
            row | case
            for task in scorers
            for row, case in zip(task.settings["rows"], task.inputs["cases"], strict=True)
        ]
        order = "method", "dataset", "target", "recording", "variant", "access", "source"
        (row,) = narrowed(rows, which | {"method": method}, order, self.folder)
        decoded = Bundle.load(self._published.path(row["predictions"]))
        labels = Bundle.load(self._published.path(row["labels"]))
        if reason := decoded.info.get("declined"):
            raise InputError(f"{method} has no predictions for {row['recording']}: {reason}.")
        dataset = (_by_trial if "classes" in labels.info else _by_bin)(decoded, labels)
        seeds = np.arange(len(decoded.arrays["predictions"]))
        return dataset.assign_coords(seed=seeds).assign_attrs({key: row[key] for key in NAMES})

    def _table(self, name: str | Path) -> pd.DataFrame:
        """Names stay text, so that a recording may be called 0824 or NA."""
        texts = dict.fromkeys([*NAMES, "run", "why_missing"], as_written)
        return pd.read_csv(
            self.folder / name, converters=texts, keep_default_na=False, na_values="nan"
        )


def _by_bin(decoded: Bundle, labels: Bundle) -> xr.Dataset:
    scored, unit = labels.arrays["labels"], {"unit": labels.info["unit"]}
    trial = np.full(len(scored), -1)
    for place, (start, stop) in enumerate(labels.arrays["windows"]):
        trial[start:stop] = place
    return xr.Dataset(
        {
            "decoded": (("seed", "time", "output"), decoded.arrays["predictions"], unit),
            "truth": (("time", "output"), labels.arrays.get("all_labels", scored), unit),
            "scored": ("time", np.isfinite(scored).all(axis=1)),
        },
        {
            "time": ("time", _seconds(np.arange(len(scored)), labels), {"unit": "s"}),
            "trial": ("time", trial),
            "output": np.arange(scored.shape[1]),
        },
    )


def _by_trial(decoded: Bundle, labels: Bundle) -> xr.Dataset:
    support, names = decoded.arrays["predictions"], decoded.info["classes"]
    truth = labels.info["classes"]
    return xr.Dataset(
        {
            "decoded": (("seed", "trial"), chosen_classes(support, names)),
            "support": (("seed", "trial", "label"), support),
            "truth": ("trial", [each or "" for each in truth]),
            "scored": ("trial", [each is not None for each in truth]),
        },
        {
            "trial": np.arange(len(truth)),
            "time": ("trial", _seconds(labels.arrays["windows"][:, 0], labels), {"unit": "s"}),
            "label": names,
        },
    )


def _seconds(bins: Any, labels: Bundle) -> Any:
    return labels.info.get("start_s", 0) + labels.info["bin_s"] * bins
