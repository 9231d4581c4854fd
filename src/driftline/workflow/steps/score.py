"""Predictions meet the test labels, and become one long table."""

import csv
from pathlib import Path
from typing import Any

from driftline.bundle import Bundle, load_info
from driftline.scoring.metrics import is_velocity, measure
from driftline.scoring.online import online_metrics


def score(out: Path, *, rows: list[dict[str, Any]], cases: list[dict[str, Any]]) -> None:
    """One line for each case, seed and metric. A declined case has one, with the reason."""
    lines = []
    for row, case in zip(rows, cases, strict=True):
        seconds = {role: load_info(path)["seconds"] for role, path in case["handed"].items()}
        labelled = seconds.get("labels", 0.0)
        row = row | {
            "labelled_seconds": labelled,
            "unlabelled_seconds": round(seconds.get("signal", 0.0) - labelled, 3),
            "scored_seconds": load_info(case["labels"])["seconds"],
        }
        decoded = Bundle.load(case["predictions"])
        if "declined" in decoded.info:
            lines.append(row | decoded.info)
            continue
        labels, everywhere = Bundle.load(case["labels"]), decoded.arrays["predictions"]
        metrics, failed = measure(labels, decoded)
        if "all_labels" in labels.arrays:
            moves = is_velocity(row["target"], labels.info["unit"])
            metrics |= online_metrics(
                labels.arrays["all_labels"], everywhere, labels.info["bin_s"], moves
            )
        if "probe" in case:
            metrics |= dict(sorted(Bundle.load(case["probe"]).arrays.items()))
        lines += [
            row | {"seed": seed, "metric": metric, "value": f"{value:.9g}", "failed": failed[seed]}
            for metric, values in metrics.items()
            for seed, value in enumerate(values)
        ]
    columns = [*rows[0], "labelled_seconds", "unlabelled_seconds", "scored_seconds"]
    columns += ["seed", "metric", "value", "failed"]
    with out.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, [*columns, "declined", "job_failed"])
        writer.writeheader()
        writer.writerows(lines)
