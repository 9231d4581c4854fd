"""What a report holds, in plain values, for an index of several."""

from collections.abc import Iterator
from fnmatch import filter as matching
from typing import Any

from driftline.report.figures import SavedFigure
from driftline.report.tables import Table


def contents(
    sections: list[dict[str, Any]], paper: list[Table], published: dict[str, Any] | None
) -> dict[str, Any]:
    """`paper` is its claims, and then its tables."""
    captions, published = dict(_captions([paper, sections])), published or {}
    marks = (mark for section in sections for mark in section["results"].marks)
    return {
        "paper": published.get("paper", ""),
        "marks": [*dict.fromkeys(m for m in marks if m.startswith(("Simulated", "Incomplete")))],
        "warnings": [*dict.fromkeys(each for section in sections for each in section["warnings"])],
        "claims": paper[0].numbers.to_dict("records") if paper else [],
        "items": [
            item | {"files": [name for each in item["files"] for name in matching(captions, each)]}
            for item in published.get("items", [])
        ],
        "captions": captions,
    }


def _captions(nest: Any) -> Iterator[tuple[str, str]]:
    """By each file's path, without its suffix."""
    if isinstance(nest, Table):
        yield f"tables/{nest.name}", nest.caption
    elif isinstance(nest, SavedFigure):
        yield f"figures/{nest.png.stem}", nest.caption
    elif isinstance(nest, list | dict):
        for each in nest.values() if isinstance(nest, dict) else nest:
            yield from _captions(each)
