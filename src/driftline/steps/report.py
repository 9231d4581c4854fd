"""The tables and figures become the folder that users see, with its page."""

import json
import shutil
from pathlib import Path

from driftline.report.contents import OUTLINE, contents
from driftline.report.page import render_page


def report(out: Path, *, name: str, partial: bool, tables: Path, figures: list[Path]) -> None:
    for drawn in (tables, *figures):
        for file in filter(Path.is_file, drawn.rglob("*")):  # without the store's permissions
            if file != drawn / OUTLINE:
                (copy := out / file.relative_to(drawn)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
    outline, *kinds = (json.loads((each / OUTLINE).read_bytes()) for each in (tables, *figures))
    for section, *found in zip(outline["sections"], *kinds, strict=True):
        section["figures"] = [figure for of_kind in found for figure in of_kind]
    (out / "contents.json").write_text(json.dumps(contents(**outline), indent=1), encoding="utf-8")
    page = render_page("page", name=name, partial=partial, folder=out, **outline)
    (out / "report.html").write_text(page, encoding="utf-8")
