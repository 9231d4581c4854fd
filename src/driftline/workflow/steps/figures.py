"""Stored results become the figures of one kind."""

import json
from pathlib import Path
from typing import Any

from driftline.report.contents import OUTLINE
from driftline.report.figures import save_data_figure, save_figures
from driftline.report.load import load_recordings, load_results


def figures(
    out: Path,
    *,
    name: str,
    descriptions: list[dict[str, Any]],
    kind: str,
    datasets: list[dict[str, Any]],
) -> None:
    (folder := out / "figures").mkdir(parents=True)
    saved = [
        save_data_figure(load_recordings(paths["survey"]), each["name"], folder)
        if kind == "data"
        else save_figures(load_results(each, **paths), kind, folder)
        for each, paths in zip(descriptions, datasets, strict=True)
    ]
    (out / OUTLINE).write_text(json.dumps(saved), encoding="utf-8")
