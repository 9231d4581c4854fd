"""The tables and figures become the folder that users see, with its page."""

import json
from pathlib import Path

from driftline.report.contents import OUTLINE, contents
from driftline.report.page import render_page
from driftline.store.files import copy_files


def report(out: Path, *, name: str, partial: bool, tables: Path, figures: list[Path]) -> None:
    for drawn in (tables, *figures):
        copy_files(drawn, out)
        (out / OUTLINE).unlink()
    outline, *kinds = (json.loads((each / OUTLINE).read_bytes()) for each in (tables, *figures))
    for section, *found in zip(outline["sections"], *kinds, strict=True):
        section["figures"] = [figure for of_kind in found for figure in of_kind]
    (out / "contents.json").write_text(json.dumps(contents(**outline), indent=1), encoding="utf-8")
    page = render_page("page", name=name, partial=partial, folder=out, **outline)
    (out / "report.html").write_text(page, encoding="utf-8")
