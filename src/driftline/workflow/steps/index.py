"""Several studies' reports become one folder, with an index."""

import json
from pathlib import Path

from driftline.report.index import render_index
from driftline.spreadsheet import to_csv
from driftline.store.files import copy_files


def index(
    out: Path, *, name: str, order: list[str], left_out: dict[str, str], reports: list[Path]
) -> None:
    studies = {}
    for study, report in zip(order, reports, strict=True):
        studies[study] = json.loads((report / "contents.json").read_bytes())
        copy_files(report, out / study)
    claims = [{"study": s} | claim for s, listed in studies.items() for claim in listed["claims"]]
    (out / "claims.csv").write_bytes(to_csv(["study", "claim", "verdict", "evidence"], claims))
    (out / "index.html").write_text(render_index(name, studies, left_out), encoding="utf-8")
