"""Settings to and from plain values, with errors that name the key and the remedy."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import TypeAdapter, ValidationError

from driftline.errors import InputError, choices

T = TypeVar("T")
UNKNOWN_KEY = "unexpected_keyword_argument"

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def parse(kind: type[T], value: Any, where: Sequence[str] = ()) -> T:
    """Validates plain values as a `kind`. `where` is the key path that errors name."""
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as failure:
        # A misspelt key also leaves the right one missing; report the cause.
        error = min(failure.errors(), key=lambda each: each["type"] != UNKNOWN_KEY)
    path = [str(part) for part in error["loc"]]
    if error["type"] == UNKNOWN_KEY:
        problem = f"unknown key. {choices(path[-1], keys_of(kind, path[:-1]))}"
    elif error["type"] == "missing":
        problem = "this key is required. Add it."
    elif error["type"] == "union_tag_not_found":
        problem = "it needs a `kind`, as in {kind: gaussian, sd_ms: 100}."
    elif error["type"] == "string_pattern_mismatch":
        problem = f"{error['input']!r} has the wrong form. See docs/sources.md."
    elif error["type"] == "less_than_equal":
        problem = f"{error['input']} is over the limit of {error['ctx']['le']:,}. Lower it."
    elif error["type"] == "value_error":
        problem = f"{error['ctx']['error']}."
    elif error["type"] in ("dataclass_type", "dict_type", "model_attributes_type"):
        problem = f"expected `key: value` pairs, but found {error['input']!r}."
    else:
        problem = f"{error['msg']}; found {error['input']!r}."
    location = ".".join([*where, *path])
    raise InputError(f"{location}: {problem}" if location else problem)


def plain(settings: Any) -> dict[str, Any]:
    """The settings as JSON values."""
    return _adapter(type(settings)).dump_python(settings, mode="json", by_alias=True)


def keys_of(kind: type, path: Sequence[str] = ()) -> set[str]:
    """The keys allowed at `path`, which may hold fields, `kind` tags, indices and users' names."""
    owners = [kind]
    for part in path:
        types = [each.type for owner in owners for each in fields(owner) if each.name == part]
        inner = [found for each in types for found in _dataclasses_in(each)]
        tagged = [owner for owner in owners if getattr(owner, "kind", None) == part]
        owners = inner or tagged or owners
    own = [each for owner in owners for each in fields(owner) if "internal" not in each.metadata]
    return {each.metadata.get("alias", each.name) for each in own}


def _dataclasses_in(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type) and is_dataclass(annotation):
        yield annotation
    for argument in get_args(annotation):
        yield from _dataclasses_in(argument)
