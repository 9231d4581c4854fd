"""YAML as plain text values, refused before it is built if it would be too large or too deep."""

from typing import Any

from ruamel.yaml import YAML, events

from driftline.errors import InputError

DEEPEST = 32  # A paper's study nests seven deep.
MOST_VALUES, MOST_CHARACTERS = 50_000, 1 << 20  # with every alias written out


def load_yaml(text: str | bytes) -> Any:
    """Every value is text for the schema to type, so that 0824, 2012-08-24 or N stay names."""
    _check_size(text)
    return YAML(typ="base").load(text)


def _check_size(text: str | bytes) -> None:
    values = characters = 0
    # The depth, values and characters of each.
    anchors: dict[str | None, tuple[float, int, int]] = {}
    opened: list[list[Any]] = []  # each collection's anchor, its depth so far, and the two counts
    for event in YAML(typ="base").parse(text):
        depth: float = 0
        if isinstance(event, events.CollectionStartEvent):
            anchors[event.anchor] = float("inf"), 0, 0  # It cannot hold itself.
            opened.append([event.anchor, 0, values, characters])
            values += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, inner, *before = opened.pop()
            anchors[anchor] = (depth := inner + 1), values - before[0], characters - before[1]
        elif isinstance(event, events.ScalarEvent):
            anchors[event.anchor] = 0, 1, len(event.value)
            values, characters = values + 1, characters + len(event.value)
        elif isinstance(event, events.AliasEvent):
            depth, *more = anchors.get(event.anchor, (0, 0, 0))
            values, characters = values + int(more[0]), characters + int(more[1])
        if opened:
            opened[-1][1] = max(opened[-1][1], depth)
        if len(opened) + depth > DEEPEST:
            raise InputError(
                f"line {event.start_mark.line + 1} nests deeper than the limit of {DEEPEST} "
                "levels. Check its brackets and aliases."
            )
        if values > MOST_VALUES or characters > MOST_CHARACTERS:
            raise InputError(
                f"with its aliases written out, it passes the limit of {MOST_VALUES:,} values or "
                f"1 MB at line {event.start_mark.line + 1}. Shorten it."
            )
