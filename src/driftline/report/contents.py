"""What a report holds, in plain values, for an index of several."""

from collections.abc import Iterator
from fnmatch import filter as matching
from typing import Any

# In a folder of tables or figures: what the page says of them. Each has a `file` and a `caption`.
OUTLINE = "outline.json"


def contents(
    sections: list[dict[str, Any]], paper: list[dict[str, Any]], published: dict[str, Any] | None
) -> dict[str, Any]:
    """`paper` is its claims, and then its tables."""
    captions, published = dict(captions_in([paper, sections])), published or {}
    marks = (mark for section in sections for mark in section["marks"])
    return {
        "paper": published.get("paper", ""),
        "marks": [*dict.fromkeys(m for m in marks if m.startswith(("Simulated", "Incomplete")))],
        "warnings": [*dict.fromkeys(each for section in sections for each in section["warnings"])],
        "claims": [
            dict(zip(("claim", "verdict", "evidence"), row, strict=True))
            for row in (paper[0]["cells"] if paper else ())
        ],
        "items": [
            item | {"files": [name for each in item["files"] for name in matching(captions, each)]}
            for item in published.get("items", [])
        ],
        "captions": captions,
    }


def captions_in(nest: Any) -> Iterator[tuple[str, str]]:
    """By each file's path, without its suffix."""
    if isinstance(nest, dict) and nest.keys() >= {"file", "caption"}:
        yield nest["file"], nest["caption"]
    elif isinstance(nest, list | dict):
        for each in nest.values() if isinstance(nest, dict) else nest:
            yield from captions_in(each)
